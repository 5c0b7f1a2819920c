#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/upright.hpp"

namespace frustum::tracking {

/// A point of a scan, as one box sees it.
struct BoxPoint {
  std::uint32_t index = 0;  ///< In the scan.
  Eigen::Vector3f place;    ///< From the box's centre: forward, left and up.
};

/// A scan's points by their place on the ground, so that each box looks only at those near it.
class PointGrid {
 public:
  PointGrid(std::span<const Eigen::Vector3f> points, const Upright& upright);

  /// The points in a box of the upright frame, or no further than `margin` outside any of its
  /// faces.
  std::vector<BoxPoint> Select(const LidarBox& box, double margin) const;

 private:
  std::vector<std::uint32_t> starts_;  // In `points_`, for each cell and for the end.
  std::vector<BoxPoint> points_;       // In the upright frame, cell by cell.
};

}  // namespace frustum::tracking
