#include "sim/rig.hpp"

#include <algorithm>
#include <cmath>

#include "core/options.hpp"
#include "core/upright.hpp"
#include "formats/calibration/rig_file.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "sim/camera.hpp"

namespace frustum {
namespace {

void CheckList(std::string_view name, const std::vector<double>& values, std::size_t count,
               double low, double high) {
  RequireOption(values.size() == count, name, values, fmt::format("a list of {} numbers", count));
  for (const double value : values) {
    RequireInRange(fmt::format("a value of {}", name), value, low, high);
  }
}

void FillInDefaults(RigCamera& entry) {
  const CameraModel usual;
  CameraModel& camera = entry.model;
  if (camera.width == 0) camera.width = usual.width;
  if (camera.height == 0) camera.height = usual.height;
  if (!entry.calibration.empty()) return;
  if (camera.focal_length.empty()) camera.focal_length = usual.focal_length;
  if (camera.principal_point.empty()) camera.principal_point = usual.principal_point;
  if (camera.position.empty() && !entry.camera_from_lidar.IsSet() &&
      !entry.lidar_from_camera.IsSet()) {
    camera.position = usual.position;
  }
}

void MountCameras(const RigFile& file, SimulatedRig& rig) {
  Reporter silent;
  Rig mounts = file.Read(silent);
  for (auto& [name, image, calibration] : mounts.cameras) {
    RequireInRange(fmt::format("the width of {}", name), calibration.image_width, 16, 8192);
    RequireInRange(fmt::format("the height of {}", name), calibration.image_height, 16, 8192);
    // The rig file that is written has no skew, baseline, thin prism or tilted sensor.
    Projection& matrix = calibration.image_from_camera;
    calibration.camera_from_lidar.pretranslate(matrix.leftCols<3>().inverse() * matrix.col(3));
    matrix = Projection{
        {matrix(0, 0), 0, matrix(0, 2), 0}, {0, matrix(1, 1), matrix(1, 2), 0}, {0, 0, 1, 0}};
    calibration.lens.thin_prism = {};
    rig.cameras.push_back({name, calibration});
    if (calibration.lens.IsIdeal()) continue;
    rig.cameras.back().rays = std::make_shared<sim::PixelRays>(calibration, sim::kPaintedMargin);
  }
  rig.camera.position = {0, 0, 0};
  rig.lidar_from_vehicle = Upright(mounts.up).Axes(0);
  if (file.left_handed) rig.lidar_from_vehicle.col(1) *= -1;
}

std::string FormatMountedCamera(const MountedCamera& camera) {
  const Calibration& calibration = camera.calibration;
  const Projection& matrix = calibration.image_from_camera;
  // JSON's strings are TOML's too.
  std::string text = fmt::format(
      "\n[cameras.{}]\nwidth = {}\nheight = {}\nfocal_length = [{}, {}]\nprincipal_point = [{}, "
      "{}]\n",
      FormatJson(camera.name), calibration.image_width, calibration.image_height, matrix(0, 0),
      matrix(1, 1), matrix(0, 2), matrix(1, 2));
  if (const Lens& lens = calibration.lens; !lens.IsIdeal()) {
    const bool is_fisheye = lens.model == Lens::Model::kFisheye;
    text += fmt::format("lens = \"{}\"\ndistortion = [{}]\n", is_fisheye ? "fisheye" : "pinhole",
                        fmt::join(std::span(lens.distortion).first(is_fisheye ? 4 : 8), ", "));
  }
  text += "camera_from_lidar = [\n";
  for (int row = 0; row < 3; ++row) {
    text +=
        fmt::format("  [{}],\n", fmt::join(calibration.camera_from_lidar.matrix().row(row), ", "));
  }
  return text + "  [0, 0, 0, 1],\n]\n";
}

// The level pinhole at the same place, with the LiDAR turned to look the same way.
CameraModel Idealized(const Calibration& calibration) {
  const Projection& matrix = calibration.image_from_camera;
  const Eigen::Vector3d in_level =
      -calibration.level_from_camera.linear() * calibration.camera_from_lidar.translation();
  return {.width = calibration.image_width,
          .height = calibration.image_height,
          .focal_length = {matrix(0, 0), matrix(1, 1)},
          .principal_point = {matrix(0, 2), matrix(1, 2)},
          .position = {in_level.z(), -in_level.x(), -in_level.y()}};
}

}  // namespace

void SimulatedRig::Check() const {
  RequireInRange("lidar.beams", lidar.beams, 2, 512);
  CheckList("lidar.elevations", lidar.elevations, std::max<std::size_t>(lidar.elevations.size(), 2),
            -89, 89);
  RequireInRange("lidar.azimuth_steps", lidar.azimuth_steps, 16, 20'000);
  RequireInRange("lidar.height", lidar.height, 0.1, 20);
  RequireInRange("lidar.max_range", lidar.max_range, 1, 1000);
  RequireInRange("lidar.range_noise", lidar.range_noise, 0, 1);
  RequireInRange("lidar.dropout", lidar.dropout, 0, 1);
  CheckList("lidar.beam_heights", lidar.beam_heights,
            std::max<std::size_t>(lidar.beam_heights.size(), 1), -lidar.height, 1);
  RequireInRange("lidar.calibration_error", lidar.calibration_error, 0, 10);
  RequireInRange("camera.width", camera.width, 16, 8192);
  RequireInRange("camera.height", camera.height, 16, 8192);
  CheckList("camera.focal_length", camera.focal_length, 2, 10, 1e5);
  CheckList("camera.principal_point", camera.principal_point, 2, 0, 8192);
  CheckList("camera.position", camera.position, 3, -20, 20);
  RequireInRange("the camera's height, lidar.height plus camera.position's z,",
                 lidar.height + camera.position[2], 0.1, 40);
}

Calibration SimulatedRig::GetCalibration() const {
  Calibration calibration;
  calibration.image_from_camera =
      Projection{{camera.focal_length[0], 0, camera.principal_point[0], 0},
                 {0, camera.focal_length[1], camera.principal_point[1], 0},
                 {0, 0, 1, 0}};
  calibration.camera_from_lidar = camera.CameraFromLidar();
  return calibration;
}

SimulatedRig LoadSimulatedRig(const std::filesystem::path& name_or_file) {
  RigFile file = LoadRigFile(name_or_file);
  for (RigCamera& camera : file.cameras) FillInDefaults(camera);
  SimulatedRig rig{.lidar = file.lidar};
  try {
    if (!file.cameras[0].name.empty()) {
      MountCameras(file, rig);
      rig.lidars = file.ReadLidars();
    } else {
      Reporter silent;
      const bool has_position =
          !file.cameras[0].model.position.empty() && file.cameras[0].calibration.empty();
      rig.camera = has_position ? file.cameras[0].model
                                : Idealized(file.Read(silent).cameras[0].calibration);
    }
    rig.Check();
  } catch (const OptionError& error) {
    throw InputError(name_or_file, error.what());
  }
  return rig;
}

void WriteRig(const std::filesystem::path& path, SimulatedRig rig) {
  Settings settings = BindLidar(rig.lidar);
  if (!rig.IsDrive()) {
    std::ranges::move(BindCamera(rig.camera), std::back_inserter(settings));
    WriteFile(path, FormatToml(kRigVersion, settings));
    return;
  }
  std::vector<double> up(rig.lidar_from_vehicle.col(2).begin(),
                         rig.lidar_from_vehicle.col(2).end());
  bool left_handed = rig.lidar_from_vehicle.determinant() < 0;
  settings.insert(settings.end(), {{"lidar.up", &up}, {"lidar.left_handed", &left_handed}});
  std::string text = FormatToml(kRigVersion, settings);
  for (const MountedCamera& camera : rig.cameras) text += FormatMountedCamera(camera);
  for (const auto& [name, mount] : rig.lidars) {
    text += fmt::format("\n[lidars.{}]\nmain_from_lidar = [{}]\n", FormatJson(name),
                        fmt::join(mount.matrix().reshaped<Eigen::RowMajor>(), ", "));
  }
  WriteFile(path, text);
}

}  // namespace frustum
