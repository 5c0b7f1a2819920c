#include "formats/calibration/rig_file.hpp"

#include <array>

#include "core/angles.hpp"
#include "core/frames.hpp"
#include "core/options.hpp"
#include "core/upright.hpp"
#include "formats/calibration/calibration_values.hpp"
#include "formats/calibration/rig_camera.hpp"
#include "formats/calibration/transform_file.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSensorName = 100;

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kPresets = std::to_array<Preset>({
#include "formats/rigs.inc"
});

// The key of a camera's table.
std::string TableOf(const RigCamera& camera) {
  return camera.name.empty() ? "camera" : "cameras." + camera.name;
}

// The tables `[KINDs.NAME]`, sorted. A sensor's name is also that of its folders.
template <typename Sensor>
std::vector<Sensor> ListSensors(std::string_view text, const fs::path& origin,
                                const std::string& kind) {
  std::vector<Sensor> sensors;
  for (const auto& [name, line] : ListTomlTables(text, origin, Lowered(kind) + 's')) {
    if (!SuitsFolder(name) || name.size() > kMaxSensorName) {
      throw InputError(origin, line,
                       fmt::format("the {}'s name {} must suit a folder: 1 to {} bytes, with "
                                   "no slash and no dot at the start",
                                   kind, Quoted(name), kMaxSensorName));
    }
    sensors.push_back({.name = name});
  }
  if (sensors.size() > kMaxCameras)
    throw InputError(origin, fmt::format("has more {}s than the limit of {}", kind, kMaxCameras));
  std::ranges::sort(sensors, {}, &Sensor::name);
  return sensors;
}

RigFile ParseRigFile(std::string_view text, const fs::path& origin) {
  // In two steps: GCC 14 would free the defaults twice if an initialiser after them threw.
  RigFile file{.origin = origin, .text = std::string(text)};
  file.cameras = ListSensors<RigCamera>(text, origin, "camera");
  if (file.cameras.empty()) file.cameras.emplace_back();
  file.lidars = ListSensors<RigLidar>(text, origin, "LiDAR");
  Settings settings = BindLidar(file.lidar);
  settings.insert(settings.end(), {{"lidar.up", &file.lidar_up},
                                   {"lidar.left_handed", &file.left_handed},
                                   {"lidar.point_width", &file.scan_format.point_width},
                                   {"lidar.intensity_max", &file.scan_format.intensity_max},
                                   {"lidar.intensity_field", &file.scan_format.intensity_field}});
  for (RigCamera& camera : file.cameras) {
    const std::string table = TableOf(camera);
    std::ranges::move(BindCamera(camera.model, table), std::back_inserter(settings));
    settings.insert(settings.end(), {{table + ".calibration", &camera.calibration},
                                     {table + ".name", &camera.choice.name},
                                     {table + ".rectified", &camera.choice.rectified},
                                     {table + ".lens", &camera.choice.lens},
                                     {table + ".distortion", &camera.choice.distortion},
                                     {table + ".apply_baseline", &camera.choice.apply_baseline},
                                     {table + ".camera_from_lidar", &camera.camera_from_lidar},
                                     {table + ".lidar_from_camera", &camera.lidar_from_camera},
                                     {table + ".time_offset", &camera.time_offset}});
  }
  for (RigLidar& lidar : file.lidars)
    settings.push_back({"lidars." + lidar.name + ".main_from_lidar", &lidar.main_from_lidar});
  ApplyToml(text, origin, kRigVersion, settings);
  return file;
}

Eigen::Vector3d ParseUp(const NumbersOrText& up) {
  if (up.numbers.size() == 3 && Eigen::Vector3d(up.numbers.data()).norm() > 1e-6) {
    return Eigen::Vector3d(up.numbers.data());
  }
  const std::string axis = Lowered(Trimmed(up.text, "+-"));
  if (axis != "x" && axis != "y" && axis != "z") {
    throw OptionError(R"(lidar.up must be an axis, such as "z" or "-y", or three numbers)");
  }
  return (up.text.starts_with('-') ? -1 : 1) * Eigen::Vector3d::Unit(axis[0] - 'x');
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

Transform CameraModel::CameraFromLidar() const {
  Transform pose;
  pose.linear() = Eigen::Matrix3d{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}};
  pose.translation() = -pose.linear() * Eigen::Vector3d::Map(position.data());
  return pose;
}

Settings BindLidar(LidarModel& lidar) {
  return {{"lidar.beams", &lidar.beams},
          {"lidar.elevations", &lidar.elevations},
          {"lidar.azimuth_steps", &lidar.azimuth_steps},
          {"lidar.height", &lidar.height},
          {"lidar.max_range", &lidar.max_range},
          {"lidar.range_noise", &lidar.range_noise},
          {"lidar.dropout", &lidar.dropout},
          {"lidar.beam_heights", &lidar.beam_heights},
          {"lidar.calibration_error", &lidar.calibration_error}};
}

Settings BindCamera(CameraModel& camera, const std::string& table) {
  return {{table + ".width", &camera.width},
          {table + ".height", &camera.height},
          {table + ".focal_length", &camera.focal_length},
          {table + ".principal_point", &camera.principal_point},
          {table + ".position", &camera.position}};
}

bool RigCamera::IsBlank() const {
  return name.empty() && calibration.empty() && !camera_from_lidar.IsSet() &&
         !lidar_from_camera.IsSet() && model.width == 0 && model.height == 0 &&
         model.focal_length.empty() && model.principal_point.empty() && model.position.empty();
}

std::vector<fs::path> RigFile::NamedFiles() const {
  std::vector<fs::path> paths;
  for (const RigCamera& camera : cameras) {
    for (const std::string& name :
         {camera.calibration, camera.camera_from_lidar.text, camera.lidar_from_camera.text}) {
      if (!name.empty()) paths.push_back(origin.parent_path() / name);
    }
  }
  for (const RigLidar& one : lidars) {
    const std::string& name = one.main_from_lidar.text;
    if (!name.empty()) paths.push_back(origin.parent_path() / name);
  }
  return paths;
}

std::vector<LidarMount> RigFile::ReadLidars() const {
  std::vector<LidarMount> mounts;
  for (const auto& [name, stated] : lidars) {
    try {
      if (!stated.IsSet())
        throw OptionError("main_from_lidar is needed, which takes its points to the main LiDAR");
      const Transform mount = stated.text.empty()
                                  ? ParseTransform(stated.numbers, "main_from_lidar")
                                  : ReadTransformFile(origin.parent_path() / stated.text,
                                                      Direction::kCameraFromLidar, name)
                                        .camera_from_lidar;
      RequireMetres(mount);
      if (mount.linear().determinant() < 0)
        throw OptionError("the transform mirrors: mend a sign in it");
      mounts.push_back({name, mount});
    } catch (const OptionError& error) {
      throw InputError(origin, fmt::format("in [lidars.{}], {}", name, error.what()));
    }
  }
  return mounts;
}

Rig RigFile::Read(Reporter& reporter) const {
  std::string place;
  try {
    RequireInRange("lidar.point_width", scan_format.point_width.value_or(4), 3, kMaxPointWidth);
    RequireInRange("lidar.intensity_max", scan_format.intensity_max.value_or(1), 1e-6, 1e12);
    Rig rig;
    for (const RigCamera& camera : cameras) {
      if (camera.IsBlank()) continue;
      if (!camera.name.empty()) place = fmt::format("in [{}], ", TableOf(camera));
      RequireInRange("camera.time_offset", camera.time_offset, -kMostTimeOffset, kMostTimeOffset);
      rig.cameras.push_back(
          {.camera = camera.name.empty() ? std::string(kUnnamedCamera) : camera.name,
           .calibration = ReadRigCamera(*this, camera, reporter)});
    }
    place.clear();
    RequireInRange("lidar.height", lidar.height, 0, 100);
    if (lidar_up.IsSet()) rig.up = ParseUp(lidar_up).normalized();
    // One image that is upright along z settles it. Otherwise a scan must: see SettleUp().
    const bool is_guess =
        !lidar_up.IsSet() && std::ranges::none_of(rig.cameras, [](const View& view) {
          return GuessUp(view.calibration.camera_from_lidar).z() == 1;
        });
    for (View& view : rig.cameras) {
      Calibration& camera = view.calibration;
      if (is_guess) rig.up = GuessUp(camera.camera_from_lidar);
      Level(rig.up, lidar.height, camera);
      camera.guesses_up = is_guess;
    }
    return rig;
  } catch (const OptionError& error) {
    throw InputError(origin, place + error.what());
  }
}

std::vector<std::string> RigPresetNames() {
  std::vector<std::string> names;
  names.reserve(kPresets.size());
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

RigFile LoadRigFile(const fs::path& name_or_file) {
  if (!fs::is_regular_file(name_or_file)) {
    for (const Preset& preset : kPresets) {
      if (preset.name == name_or_file.string()) return ParseRigFile(preset.text, name_or_file);
    }
  }
  if (!fs::exists(name_or_file)) {
    throw InputError(name_or_file, fmt::format("is neither a file nor one of the rigs {}",
                                               fmt::join(RigPresetNames(), ", ")));
  }
  if (HasExtension(name_or_file, {".yaml", ".yml", ".json", ".xml", ".txt"})) {
    return {.origin = name_or_file, .cameras = {{.calibration = name_or_file.filename()}}};
  }
  return ParseRigFile(ReadSettingsText(name_or_file), name_or_file);
}

}  // namespace frustum
