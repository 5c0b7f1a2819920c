#pragma once

#include <cstddef>
#include <filesystem>

#include "frustum/scene.hpp"

namespace frustum {

inline constexpr std::size_t kMaxPointsPerScan = 20'000'000;

/// What a `.bin` file, which has no header, does not say about itself.
struct ScanFormat {
  int point_width = 4;       ///< Floats a point: x, y, z, then intensity and any others.
  double intensity_max = 1;  ///< The stored intensity that stands for 1.

  void Check() const;
};

/// Reads a `.bin` scan. Refuses one whose values show that `format` is wrong, and names the flag.
PointCloud ReadScan(const std::filesystem::path& path, const ScanFormat& format = {});

/// Writes four floats a point.
void WriteScan(const std::filesystem::path& path, const PointCloud& cloud);

}  // namespace frustum
