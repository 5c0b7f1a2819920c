#pragma once

#include <array>
#include <span>
#include <vector>

#include "scan/ground.hpp"

namespace frustum {

/// Something that stands on the ground by itself, as a scan shows it with no model or calibration.
struct ScanObject {
  /// In the LiDAR frame: its outermost points in eight directions, at its foot and at its top.
  std::array<Eigen::Vector3d, 16> corners;
  Eigen::Vector3d center;
  double height = 0;
  double width = 0;  ///< The largest, seen from above.
};

/// Takes the ground away, and groups the points that are left, in several ways: objects may
/// overlap.
std::vector<ScanObject> FindScanObjects(std::span<const Eigen::Vector3d> returns,
                                        const Ground& ground);

}  // namespace frustum
