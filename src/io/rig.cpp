#include "io/rig.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/angles.hpp"
#include "core/options.hpp"
#include "io/files.hpp"
#include "io/settings.hpp"

namespace frustum {
namespace {

constexpr int kRigVersion = 1;

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kPresets = std::to_array<Preset>({
#include "io/rigs.inc"
});

Settings Bind(Rig& rig) {
  return {{"lidar.beams", &rig.lidar.beams},
          {"lidar.elevations", &rig.lidar.elevations},
          {"lidar.azimuth_steps", &rig.lidar.azimuth_steps},
          {"lidar.height", &rig.lidar.height},
          {"lidar.max_range", &rig.lidar.max_range},
          {"lidar.range_noise", &rig.lidar.range_noise},
          {"lidar.dropout", &rig.lidar.dropout},
          {"lidar.beam_heights", &rig.lidar.beam_heights},
          {"lidar.calibration_error", &rig.lidar.calibration_error},
          {"camera.width", &rig.camera.width},
          {"camera.height", &rig.camera.height},
          {"camera.focal_length", &rig.camera.focal_length},
          {"camera.principal_point", &rig.camera.principal_point},
          {"camera.position", &rig.camera.position}};
}

void CheckList(std::string_view name, const std::vector<double>& values, std::size_t count,
               double low, double high) {
  RequireOption(values.size() == count, name, values, fmt::format("a list of {} numbers", count));
  for (const double value : values) {
    RequireInRange(fmt::format("a value of {}", name), value, low, high);
  }
}

Rig ParseRig(std::string_view text, const std::filesystem::path& origin) {
  Rig rig;
  ApplyToml(text, origin, kRigVersion, Bind(rig));
  try {
    rig.Check();
  } catch (const OptionError& error) {
    throw InputError(origin, error.what());
  }
  return rig;
}

}  // namespace

double LidarModel::BeamHeight(int beam) const {
  return beam_heights[beam * beam_heights.size() / beams];
}

double LidarModel::Elevation(int beam) const {
  const double at = static_cast<double>(beam * (elevations.size() - 1)) / (beams - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(at), elevations.size() - 2);
  return Radians(
      std::lerp(elevations[below], elevations[below + 1], at - static_cast<double>(below)));
}

void Rig::Check() const {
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

Calibration Rig::GetCalibration() const {
  Calibration calibration;
  calibration.image_from_camera =
      Projection{{camera.focal_length[0], 0, camera.principal_point[0], 0},
                 {0, camera.focal_length[1], camera.principal_point[1], 0},
                 {0, 0, 1, 0}};
  const Eigen::Matrix3d axes{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}};
  calibration.camera_from_lidar.linear() = axes;
  calibration.camera_from_lidar.translation() =
      -axes * Eigen::Vector3d::Map(camera.position.data());
  return calibration;
}

Rig ReadRig(const std::filesystem::path& path) { return ParseRig(ReadSettingsText(path), path); }

std::vector<std::string> RigPresetNames() {
  std::vector<std::string> names;
  names.reserve(kPresets.size());
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

Rig LoadRig(const std::filesystem::path& name_or_file) {
  if (!std::filesystem::is_regular_file(name_or_file)) {
    for (const Preset& preset : kPresets) {
      if (preset.name == name_or_file.string()) return ParseRig(preset.text, name_or_file);
    }
  }
  if (!std::filesystem::exists(name_or_file)) {
    throw InputError(name_or_file, fmt::format("is neither a file nor one of the rigs {}",
                                               fmt::join(RigPresetNames(), ", ")));
  }
  return ReadRig(name_or_file);
}

void WriteRig(const std::filesystem::path& path, Rig rig) {
  WriteFile(path, FormatToml(kRigVersion, Bind(rig)));
}

}  // namespace frustum
