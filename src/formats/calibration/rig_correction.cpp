#include "formats/calibration/rig_correction.hpp"

#include "formats/calibration/rig_camera.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

std::vector<std::vector<double>> RowsOf(const Transform& transform) {
  std::vector<std::vector<double>> rows;
  for (int k = 0; k < 3; ++k) {
    const Eigen::RowVector4d row = (transform.matrix().row(k) * 1e9).array().round() / 1e9 + 0.0;
    rows.emplace_back(row.begin(), row.end());
  }
  return rows;
}

}  // namespace

std::string FormatCorrectedRig(const RigFile& file, std::span<const CameraCorrection> corrections,
                               const fs::path& folder) {
  std::vector<TomlChange> changes{{{}, "version", kRigVersion}};
  const auto from_folder = [&](const std::string& name) {
    return fs::relative(fs::absolute(file.origin.parent_path() / name), fs::absolute(folder))
        .string();
  };
  for (const auto& [name, mount] : file.lidars) {
    if (!mount.text.empty())
      changes.push_back({{"lidars", name}, "main_from_lidar", from_folder(mount.text)});
  }
  for (std::size_t k = 0; k < corrections.size(); ++k) {
    const RigCamera& camera = file.cameras.at(k);
    const auto change = [&](const char* key, decltype(TomlChange::value) value = {}) {
      changes.push_back({camera.name.empty() ? std::vector<std::string>{"camera"}
                                             : std::vector<std::string>{"cameras", camera.name},
                         key, std::move(value)});
    };
    for (const auto& [key, name] : {std::pair{"calibration", camera.calibration},
                                    {"camera_from_lidar", camera.camera_from_lidar.text},
                                    {"lidar_from_camera", camera.lidar_from_camera.text}}) {
      if (!name.empty()) change(key, from_folder(name));
    }
    const auto& [turn, delay] = corrections[k];
    if (delay != 0) change("time_offset", std::round((camera.time_offset + delay) * 1e3) / 1e3);
    if (turn.isZero(0)) continue;
    Reporter silent;
    const CameraFile optics = ReadRigOptics(file, camera);
    const Transform corrected = optics.rectified_from_camera.inverse() *
                                Transform(Eigen::AngleAxisd(turn.norm(), turn.normalized())) *
                                ReadRigCamera(file, camera, silent).camera_from_lidar;
    change("camera_from_lidar", RowsOf(corrected));
    change("lidar_from_camera");
    change("position");
    // The name may have been only for the file of the transform.
    if (!optics.has_name) change("name");
  }
  return ChangeToml(file.text.empty() ? "[camera]" : file.text, file.origin, changes);
}

}  // namespace frustum
