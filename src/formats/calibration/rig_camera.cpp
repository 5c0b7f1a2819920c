#include "formats/calibration/rig_camera.hpp"

#include "core/options.hpp"
#include "formats/calibration/calibration_values.hpp"
#include "formats/calibration/lens_models.hpp"
#include "formats/calibration/transform_file.hpp"
#include "frustum/projector.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

int CountPoses(const RigCamera& entry) {
  return int{entry.camera_from_lidar.IsSet()} + int{entry.lidar_from_camera.IsSet()} +
         int{!entry.model.position.empty()};
}

CameraFile ReadCamera(const RigCamera& entry, const fs::path& folder, Reporter& reporter) {
  const CameraModel& stated = entry.model;
  CameraChoice choice = entry.choice;
  if (!entry.calibration.empty()) {
    if (!stated.focal_length.empty() || !stated.principal_point.empty()) {
      throw OptionError(
          "camera.calibration stands for focal_length and principal_point: give the file or those");
    }
    choice.width = stated.width;
    choice.wants_transform = CountPoses(entry) == 0;
    return ReadCameraFile(folder / entry.calibration, choice, reporter);
  }
  if (stated.focal_length.size() != 2 || stated.principal_point.size() != 2) {
    throw OptionError(
        "the camera needs a calibration file, or else focal_length and principal_point, of two "
        "numbers each");
  }
  const Optics optics =
      choice.rectified ? Optics() : ParseOptics(ParseLensModel(choice.lens), choice.distortion);
  CameraFile camera{
      ParseCameraMatrix(std::array{stated.focal_length[0], stated.focal_length[1],
                                   stated.principal_point[0], stated.principal_point[1]}),
      optics.lens};
  camera.image_from_camera.leftCols<3>() *= optics.sensor;
  return camera;
}

TransformFile ReadPose(const RigCamera& entry, const CameraFile& camera, const fs::path& folder) {
  if (camera.camera_from_lidar) return {*camera.camera_from_lidar};
  if (CountPoses(entry) == 0 && !entry.calibration.empty()) {
    throw OptionError(fmt::format(
        "no key of {0} says which way a transform goes. In a rig file, write calibration = {0} "
        "under [camera], and a file's name or a matrix as camera_from_lidar (which takes LiDAR "
        "points to the camera frame) or as lidar_from_camera",
        Quoted(entry.calibration)));
  }
  if (CountPoses(entry) != 1) {
    throw OptionError(
        "the camera needs exactly one of camera_from_lidar (which takes LiDAR points to the camera "
        "frame), lidar_from_camera and position");
  }
  if (const std::vector<double>& position = entry.model.position; !position.empty()) {
    RequireOption(position.size() == 3, "camera.position", position, "a list of 3 numbers");
    return {entry.model.CameraFromLidar()};
  }
  const bool is_forward = entry.camera_from_lidar.IsSet();
  const NumbersOrText& stated = is_forward ? entry.camera_from_lidar : entry.lidar_from_camera;
  if (!stated.text.empty()) {
    return ReadTransformFile(folder / stated.text,
                             is_forward ? Direction::kCameraFromLidar : Direction::kLidarFromCamera,
                             entry.choice.name);
  }
  return {is_forward ? ParseTransform(stated.numbers, "camera_from_lidar")
                     : ParseTransform(stated.numbers, "lidar_from_camera").inverse()};
}

void CheckPose(const Transform& pose, bool left_handed) {
  if ((pose.linear().determinant() < 0) == left_handed) return;
  throw OptionError(left_handed ? "lidar.left_handed needs a transform that mirrors"
                                : "the transform mirrors: mend a sign in it or, if the LiDAR's "
                                  "axes are left-handed, set lidar.left_handed = true");
}

// Strong lenses often turn back in the corners, but not in the middle of a side.
bool FoldsWithinImage(const Calibration& calibration) {
  if (calibration.lens.model == Lens::Model::kFisheye || calibration.image_width == 0) return false;
  const Projector projector(calibration);
  const Eigen::Vector2d side(0.05 * calibration.image_width, 0.5 * calibration.image_height);
  const auto pixel =
      projector.Pixel(projector.PointAt(side, 10) * 0.999 + Eigen::Vector3d(0, 0, 0.02));
  return !pixel || (*pixel - side).norm() > 0.03 * calibration.image_width;
}

std::vector<std::string> Doubts(const RigCamera& entry, const Calibration& made) {
  std::vector<std::string> doubts;
  const CameraModel& stated = entry.model;
  if (stated.width > 0 && stated.height > 0 &&
      (stated.width != made.image_width || stated.height != made.image_height)) {
    doubts.push_back(fmt::format("the size {} x {} is not used, since {} is for {} x {}",
                                 stated.width, stated.height, Quoted(entry.calibration),
                                 made.image_width, made.image_height));
  }
  if (entry.choice.distortion.size() == 3 && made.lens.distortion[2] != 0 &&
      made.lens.model == Lens::Model::kPinhole) {
    doubts.emplace_back(
        "three distortion coefficients are k1, k2 and p1 in a rig file. For k1, k2 and k3, write "
        "[k1, k2, 0, 0, k3]");
  }
  if (FoldsWithinImage(made)) {
    doubts.emplace_back(
        "the distortion turns back well within the image, so points near its sides are not seen: "
        "is the lens model right?");
  }
  return doubts;
}

}  // namespace

Calibration ReadRigCamera(const RigFile& file, const RigCamera& entry, Reporter& reporter) {
  RequireInRange("camera.width", entry.model.width, 0, 65'536);
  RequireInRange("camera.height", entry.model.height, 0, 65'536);
  const fs::path folder = file.origin.parent_path();
  const CameraFile camera = ReadCamera(entry, folder, reporter);
  const TransformFile pose = ReadPose(entry, camera, folder);
  if (!entry.choice.name.empty() && !entry.calibration.empty() && !camera.has_name &&
      !pose.has_name) {
    throw InputError(folder / entry.calibration, "has no camera " + Quoted(entry.choice.name));
  }
  Calibration made{.image_from_camera = camera.image_from_camera,
                   .camera_from_lidar = camera.rectified_from_camera * pose.camera_from_lidar,
                   .lens = camera.lens,
                   .image_width = camera.width > 0 ? camera.width : entry.model.width,
                   .image_height = camera.height > 0 ? camera.height : entry.model.height};
  if (made.image_width == 0 || made.image_height == 0) made.image_width = made.image_height = 0;
  RequireMetres(made.camera_from_lidar);
  CheckCalibration(made);
  CheckPose(made.camera_from_lidar, file.left_handed);
  for (const std::string& doubt : Doubts(entry, made)) {
    reporter.Warn(fmt::format("{}: {}{}", file.origin.string(),
                              entry.name.empty() ? "" : "for the camera " + entry.name + ", ",
                              doubt));
  }
  return made;
}

CameraFile ReadRigOptics(const RigFile& file, const RigCamera& entry) {
  Reporter silent;
  return ReadCamera(entry, file.origin.parent_path(), silent);
}

}  // namespace frustum
