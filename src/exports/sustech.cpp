#include <fmt/format.h>

#include "core/angles.hpp"
#include "exports/export_job.hpp"
#include "exports/sensor_files.hpp"
#include "formats/labels/euler_angles.hpp"
#include "formats/labels/label_forms.hpp"

namespace frustum::exports {
namespace {

namespace fs = std::filesystem;

// A projection's last column, which holds KITTI's stereo baseline, goes into the extrinsic matrix.
std::string FormatSustechCamera(const Calibration& calibration) {
  const Eigen::Matrix3d intrinsic = calibration.image_from_camera.leftCols<3>();
  Eigen::Matrix4d extrinsic = Eigen::Matrix4d::Identity();
  extrinsic.topRows<3>() = calibration.camera_from_lidar.matrix();
  extrinsic.col(3).head<3>() += intrinsic.inverse() * calibration.image_from_camera.col(3);
  const auto by_rows = [](const auto& matrix) {
    const auto values = matrix.template reshaped<Eigen::RowMajor>();
    return std::vector<double>(values.begin(), values.end());
  };
  return FormatJson({{"extrinsic", by_rows(extrinsic)}, {"intrinsic", by_rows(intrinsic)}}) + '\n';
}

std::string FormatSustechLabels(const ExportFrame& frame, TrackNumbers& numbers) {
  OrderedJson labels = OrderedJson::array();
  for (const FrameObject& object : frame.objects) {
    labels.push_back({{"obj_id", fmt::to_string(numbers.Of(object))},
                      {"obj_type", SustechClass(object.class_name)},
                      {"psr",
                       {{"position", NamedNumbers(object.box.center)},
                        {"rotation", NamedNumbers(ToEulerXyz(object.box.axes))},
                        {"scale", NamedNumbers(object.box.size)}}}});
    if (!object.track) continue;
    labels.back()["obj_attr"] = fmt::format("confidence {:.2f}{}", ShownConfidence(object),
                                            object.is_filled ? ", filled" : "");
    if (object.is_filled) labels.back()["annotator"] = "i";  // The tool's mark for interpolation.
  }
  return FormatJson(labels, 2) + '\n';
}

// The tool wants the pose of a vehicle on which its own LiDAR stands: turned about, and 0.4 m up.
// Its angles are degrees about z, x and y in that order, and the first goes clockwise.
std::string FormatSustechPose(const Transform& world_from_lidar) {
  const Transform vehicle_from_lidar(Eigen::Translation3d(0, 0, 0.4) *
                                     Eigen::AngleAxisd(Radians(180), Eigen::Vector3d::UnitZ()));
  const Transform pose = world_from_lidar * vehicle_from_lidar.inverse();
  const Eigen::Matrix3d cycle{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};  // It takes z, x, y to x, y, z.
  const Eigen::Vector3d degrees =
      ToEulerXyz(cycle * pose.linear() * cycle.transpose()) / Radians(1);
  OrderedJson json = NamedNumbers(pose.translation());
  json.update(NamedNumbers({-degrees[0], degrees[1], degrees[2]}, {"azimuth", "pitch", "roll"}));
  return FormatJson(json) + '\n';
}

// The tool takes one extension for all images of a scene.
std::string CommonImageExtension(const ExportSequence& sequence, const FrameSource& source) {
  for (const ExportFrame& frame : sequence.frames) {
    for (const FrameFiles::OfView& view : source.FilesOf(frame.id).views) {
      if (!view.image.empty() && ImageExtension(view.image) == ".jpg") return ".jpg";
    }
  }
  return ".png";
}

void WriteSustechCameras(std::span<const View> views, const fs::path& scene, ExportJob& job,
                         Reporter& once) {
  for (const View& view : views) {
    job.out.Write(scene / "calib/camera" / (FileNameFor(view.camera) + ".json"),
                  FormatSustechCamera(view.calibration));
    if (view.calibration.lens.IsIdeal()) continue;
    once.Note(
        "SUSTechPOINTS knows no lens distortion, so it draws boxes a little off in the images of " +
        view.camera);
  }
}

void WriteSustechScene(const ExportSequence& sequence, const fs::path& scene, ExportJob& job,
                       Reporter& once) {
  const std::vector<View> views = job.source.ReadRig(sequence.frames[0].id).cameras;

  const std::string extension = CommonImageExtension(sequence, job.source);
  TrackNumbers numbers(sequence);
  for (const ExportFrame& frame : sequence.frames) {
    job.out.WriteScans(scene / "lidar" / (frame.name + ".pcd"),
                       FormatFloatPcd(job.source.ReadCloud(frame.id), 255));
    const FrameFiles files = job.source.FilesOf(frame.id);
    for (std::size_t camera = 0; camera < views.size(); ++camera) {
      const fs::path& image = files.views[camera].image;
      if (image.empty()) continue;
      job.out.Write(scene / "camera" / FileNameFor(views[camera].camera) / (frame.name + extension),
                    ImageBytes(image, extension));
    }
    job.out.Write(scene / "label" / (frame.name + ".json"), FormatSustechLabels(frame, numbers));
    const fs::path pose = scene / "ego_pose" / (frame.name + ".json");
    if (const std::optional<Transform>& known = frame.moment.world_from_lidar) {
      job.out.Write(pose, FormatSustechPose(*known));
    } else {
      job.out.Remove(pose);
    }
    job.Advance();
  }
  WriteSustechCameras(views, scene, job, once);
}

}  // namespace

std::size_t ExportToSustech(ExportJob& job) {
  const std::string drive = FileNameFor(fs::canonical(job.source.Facts().root).filename().string());
  Remarks once(&job.reporter);
  std::size_t boxes = 0;
  for (const ExportSequence& sequence : job.sequences) {
    WriteSustechScene(sequence, fs::path("data") / (sequence.name.empty() ? drive : sequence.name),
                      job, once);
    for (const ExportFrame& frame : sequence.frames) boxes += frame.objects.size();
  }
  return boxes;
}

}  // namespace frustum::exports
