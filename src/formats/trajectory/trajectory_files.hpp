#pragma once

#include <filesystem>
#include <vector>

#include "frustum/calibration.hpp"

// A drive's `times.txt` and `poses.txt`. Each is a table whose cells have spaces, commas or
// semicolons between them. A header, also in a comment, may name its columns. Times may be seconds,
// or milli-, micro- or nanoseconds since 1970. No time may stand twice.

namespace frustum {

/// Seconds, which must increase. A column of numbers or names of frames may stand before them.
std::vector<double> ReadTimes(const std::filesystem::path& path);

struct Trajectory {
  std::vector<Transform> poses;  ///< `world_from_lidar`.
  std::vector<double> seconds;   ///< One for each pose, ascending. Empty if the file has no times.

  /// Whether the times are only the numbers of the frames.
  bool CountsFrames() const;
};

/// Without a header, a line is a 3x4 or 4x4 matrix by rows, perhaps after a time; or TUM's time, x,
/// y, z and a quaternion's x, y, z, w. Lines with times may be in any order.
Trajectory ReadPoses(const std::filesystem::path& path);

/// A time in seconds, or in a smaller unit since 1970, as seconds.
double AsSeconds(double time);

}  // namespace frustum
