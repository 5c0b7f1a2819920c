#include "formats/kitti/kitti_calibration.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "core/frames.hpp"
#include "core/upright.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

// A matrix that is looked for under any of several keys.
struct Entry {
  std::vector<std::string> keys;
  bool needs_translation = false;
  std::optional<Projection> matrix;
  std::size_t line = 0;
};

// Takes 3x3, 3x4 or 4x4 numbers, row by row. The raw layout's T becomes the last column.
Projection ParseMatrix(const TextLine& numbers, const Entry& entry) {
  const std::size_t count = numbers.words.size();
  if (entry.keys[0] == "T") {
    if (count != 3) numbers.Fail(fmt::format("T has {} numbers, but needs 3", count));
    Projection shift = Projection::Identity();
    for (int i = 0; i < 3; ++i) shift(i, 3) = numbers.Number(i, "a value of T");
    return shift;
  }
  if (count != 12 && count != 16 && (count != 9 || entry.needs_translation)) {
    numbers.Fail(fmt::format("{} has {} numbers, but needs {}12 or 16", entry.keys[0], count,
                             entry.needs_translation ? "" : "9, "));
  }
  const int columns = count == 9 ? 3 : 4;
  Projection matrix = Projection::Zero();
  for (int i = 0; i < 3 * columns; ++i) {
    matrix(i / columns, i % columns) = numbers.Number(i, "a value of " + entry.keys[0]);
  }
  return matrix;
}

std::string_view KeyOf(const TextLine& line) {
  return line.words[0].substr(0, line.words[0].find(':'));
}

void ReadEntry(const TextLine& line, Entry& entry) {
  const std::string_view key = KeyOf(line);
  if (!FindClass(entry.keys, key)) return;

  // The colon may be missing, stand alone, or touch the first number.
  TextLine numbers = line;
  numbers.words[0].remove_prefix(key.size());
  for (std::string_view& word : numbers.words) {
    if (word.starts_with(':')) word.remove_prefix(1);
  }
  std::erase(numbers.words, "");

  const Projection matrix = ParseMatrix(numbers, entry);
  if (entry.matrix && *entry.matrix != matrix) {
    line.Fail(fmt::format("{} was given differently on line {}", entry.keys[0], entry.line));
  }
  entry.matrix = matrix;
  entry.line = line.number;
}

Projection Required(const Entry& entry, const std::filesystem::path& path) {
  if (entry.matrix) return *entry.matrix;
  throw InputError(path, fmt::format("has no {}", fmt::join(entry.keys, " or ")));
}

Transform RequiredRigid(const Entry& entry, const std::filesystem::path& path) {
  Transform transform;
  transform.matrix() = Required(entry, path);
  const Eigen::Matrix3d rotation = transform.linear();
  if (!(rotation * rotation.transpose()).isIdentity(0.02) || rotation.determinant() < 0) {
    throw InputError(path, entry.line,
                     fmt::format("{} is not a rotation: its determinant is {:.3g}, and its rows "
                                 "must be orthogonal and of length 1",
                                 entry.keys[0], rotation.determinant()));
  }
  return transform;
}

std::vector<std::string> KeysOf(std::string_view text, const std::filesystem::path& path) {
  std::vector<std::string> keys;
  ForEachLineOf(text, path, [&](const TextLine& line) { keys.emplace_back(KeyOf(line)); });
  return keys;
}

// Waymo's exports have a transform for each camera.
bool IsWaymo(std::span<const std::string> keys) {
  return FindClass(keys, "Tr_velo_to_cam_0") && !FindClass(keys, "Tr_velo_to_cam");
}

Transform ReadRawTransform(const std::filesystem::path& path) {
  Entry rotation{.keys = {"R"}};
  Entry shift{.keys = {"T"}};
  ForEachLine(path, [&](const TextLine& line) {
    for (Entry* entry : {&rotation, &shift}) ReadEntry(line, *entry);
  });
  return RequiredRigid(shift, path) * RequiredRigid(rotation, path);
}

template <typename Matrix>
std::string FormatEntry(std::string_view key, const Matrix& matrix) {
  std::string text = fmt::format("{}:", key);
  for (int i = 0; i < matrix.size(); ++i) {
    text += fmt::format(" {:.12e}", matrix(i / matrix.cols(), i % matrix.cols()));
  }
  return text + '\n';
}

}  // namespace

bool IsKittiCalibration(const std::filesystem::path& path) {
  if (LowerExtension(path) != ".txt") return false;
  try {
    bool has_lines = false;
    bool has_matrix = false;
    ForEachLine(path, [&](const TextLine& line) {
      const std::string key = Lowered(KeyOf(line));
      // Other tools' p1 and p2 are single coefficients.
      const bool is_projection =
          key.starts_with('p') && IsDigits(key.substr(1)) && line.words.size() > 3;
      has_matrix = has_matrix || is_projection || key.starts_with("p_rect") ||
                   key.starts_with("r0_rect") || key.starts_with("r_rect");
      has_lines = true;
    });
    return has_matrix || !has_lines;
  } catch (const InputError&) {
    return true;  // Reading it will name the fault.
  }
}

void WarnOfKittiDistortion(const std::filesystem::path& path, Reporter& reporter) {
  if (path.filename() == kRawCalibration) return;  // Its distortion is that of the raw images.
  ForEachLine(path, [&](const TextLine& line) {
    const std::string key = Lowered(KeyOf(line));
    const bool is_distortion =
        key.find("dist") != std::string::npos ||
        (key.starts_with('d') && key.find_first_not_of("_0123456789", 1) > key.size());
    const auto is_set = [](std::string_view word) { return ParseNumber(word).value_or(0) != 0; };
    if (!is_distortion || std::ranges::none_of(line.words, is_set)) return;
    reporter.Warn(fmt::format(
        "{}:{}: {} is not used, since KITTI's layout has undistorted images. If yours are "
        "distorted, describe the camera in a rig file",
        path.string(), line.number, Quoted(KeyOf(line))));
  });
}

int DefaultCamera(const std::filesystem::path& path) {
  return IsWaymo(KeysOf(ReadText(path), path)) ? 0 : 2;
}

std::filesystem::path LidarCalibrationPath(const std::filesystem::path& path) {
  return path.filename() == kRawCalibration ? path.parent_path() / "calib_velo_to_cam.txt" : path;
}

Calibration ReadKittiCalibration(const std::filesystem::path& path, std::optional<int> camera) {
  const std::string text = ReadText(path);
  const std::vector<std::string> keys = KeysOf(text, path);
  const bool is_raw = LidarCalibrationPath(path) != path;
  const int number = camera.value_or(IsWaymo(keys) ? 0 : 2);
  Entry projection{.keys = {fmt::format("P{}", number)}};
  Entry rectification{.keys = {"R0_rect", "R_rect"}};
  Entry lidar{.keys = {"Tr_velo_to_cam", "Tr_velo_cam"}, .needs_translation = true};
  if (is_raw) {
    projection.keys = {fmt::format("P_rect_{:02}", number)};
    rectification.keys = {"R_rect_00"};  // Camera 0's, for every camera.
  } else if (IsWaymo(keys)) {
    lidar.keys = {fmt::format("Tr_velo_to_cam_{}", number)};
  } else if (!FindClass(keys, lidar.keys[0]) && !FindClass(keys, lidar.keys[1]) &&
             !FindClass(keys, "R0_rect") && !FindClass(keys, "R_rect")) {
    // The odometry layout's, which is rectified already.
    lidar.keys.emplace_back("Tr");
    rectification.matrix = Projection::Identity();
  }
  ForEachLineOf(text, path, [&](const TextLine& line) {
    for (Entry* entry : {&projection, &rectification, &lidar}) ReadEntry(line, *entry);
  });

  Calibration calibration;
  const Projection& p = calibration.image_from_camera = Required(projection, path);
  if (p(0, 0) < 1 || p(1, 1) < 1 || p(2, 2) <= 0 || p.leftCols<3>().determinant() <= 0) {
    throw InputError(
        path, projection.line,
        fmt::format("{} is not a camera matrix: its focal lengths are {} and {} pixels",
                    projection.keys[0], p(0, 0), p(1, 1)));
  }
  if (!lidar.matrix && path.filename() == "calib.txt") {
    throw InputError(path,
                     "has no Tr, like the copy that comes with the odometry images: use the one "
                     "from the odometry calibration files");
  }
  calibration.camera_from_lidar =
      RequiredRigid(rectification, path) *
      (is_raw ? ReadRawTransform(LidarCalibrationPath(path)) : RequiredRigid(lidar, path));
  return calibration;
}

void WriteKittiCalibration(const std::filesystem::path& path, const Calibration& calibration) {
  // Other tools read this file by line number, so it has all seven of KITTI's entries.
  std::string text;
  for (const char* key : {"P0", "P1", "P2", "P3"}) {
    text += FormatEntry(key, calibration.image_from_camera);
  }
  text += FormatEntry("R0_rect", Eigen::Matrix3d::Identity());
  text += FormatEntry("Tr_velo_to_cam", calibration.camera_from_lidar.matrix());
  text += FormatEntry("Tr_imu_to_velo", Projection::Identity());
  WriteFile(path, text);
}

Rig ReadKittiRig(const std::filesystem::path& path, std::optional<int> camera) {
  Calibration calibration = ReadKittiCalibration(path, camera);
  calibration.level_from_camera = LevelFromCamera(calibration.camera_from_lidar);
  return {{{.camera = std::string(kUnnamedCamera), .calibration = calibration}}, UpOf(calibration)};
}

}  // namespace frustum
