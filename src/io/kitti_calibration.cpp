#include "io/kitti_calibration.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/classes.hpp"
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

// Takes 3x3, 3x4 or 4x4 numbers, row by row.
Projection ParseMatrix(const TextLine& numbers, const Entry& entry) {
  const std::size_t count = numbers.words.size();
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

void ReadEntry(const TextLine& line, Entry& entry) {
  const std::string_view key = line.words[0].substr(0, line.words[0].find(':'));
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

template <typename Matrix>
std::string FormatEntry(std::string_view key, const Matrix& matrix) {
  std::string text = fmt::format("{}:", key);
  for (int i = 0; i < matrix.size(); ++i) {
    text += fmt::format(" {:.12e}", matrix(i / matrix.cols(), i % matrix.cols()));
  }
  return text + '\n';
}

}  // namespace

Calibration ReadKittiCalibration(const std::filesystem::path& path) {
  Entry projection{.keys = {"P2"}};
  Entry rectification{.keys = {"R0_rect", "R_rect"}};
  Entry lidar{.keys = {"Tr_velo_to_cam", "Tr_velo_cam"}, .needs_translation = true};
  ForEachLine(path, [&](const TextLine& line) {
    for (Entry* entry : {&projection, &rectification, &lidar}) ReadEntry(line, *entry);
  });

  Calibration calibration;
  const Projection& p2 = calibration.image_from_camera = Required(projection, path);
  if (p2(0, 0) < 1 || p2(1, 1) < 1 || p2(2, 2) <= 0 || p2.leftCols<3>().determinant() <= 0) {
    throw InputError(
        path, projection.line,
        fmt::format("P2 is not a camera matrix: its focal lengths are {} and {} pixels", p2(0, 0),
                    p2(1, 1)));
  }
  calibration.camera_from_lidar = RequiredRigid(rectification, path) * RequiredRigid(lidar, path);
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

}  // namespace frustum
