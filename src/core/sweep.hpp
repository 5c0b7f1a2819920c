#pragma once

#include <span>
#include <string>
#include <vector>

#include "frustum/calibration.hpp"
#include "frustum/scan.hpp"

namespace frustum {

/// A sweep is a scan as it was recorded: each point is where the LiDAR saw it at its own time.
struct Sweep {
  Scan scan;
  /// In seconds, for each point: after the frame's time, or by a clock. May be empty.
  std::vector<double> times{};
};

/// Drivers write a missing return as NaN, or as a point at the origin.
inline bool IsReturn(const Eigen::Vector3f& point) { return point.allFinite() && !point.isZero(0); }

/// A further LiDAR of a rig.
struct LidarMount {
  std::string name;
  Transform main_from_lidar = Transform::Identity();
};

struct MountedSweep {
  LidarMount mount;
  Sweep sweep;
};

/// Cuts a value for each point of a scan into its LiDARs' shares. The main one is first, and has
/// no name.
template <typename Value>
std::vector<std::pair<std::string, std::span<Value>>> SplitByLidar(std::span<Value> values,
                                                                   const Scan& scan) {
  std::vector<std::pair<std::string, std::span<Value>>> parts(scan.further.size() + 1);
  for (std::size_t k = scan.further.size(); k > 0; --k) {
    const auto& [lidar, points] = scan.further[k - 1];
    parts[k] = {lidar, values.last(points)};
    values = values.first(values.size() - points);
  }
  parts[0].second = values;
  return parts;
}

}  // namespace frustum
