#pragma once

#include <optional>
#include <span>
#include <vector>

#include "frustum/scan.hpp"

namespace frustum {

/// The plane that a scan's objects stand on, in the LiDAR frame.
struct Ground {
  Eigen::Vector3d up = Eigen::Vector3d::UnitZ();  ///< Its normal, on the LiDAR's side.
  double below_lidar = 0;                         ///< In metres, along the normal.
};

/// At most `count` of a scan's returns, in random order.
std::vector<Eigen::Vector3d> SampleReturns(const Scan& cloud, std::size_t count);

/// By RANSAC, the plane with the most of `returns`, which are in random order. It does not rely on
/// the calibration: `stated_up` and the z axis only count in favour of planes that lie across them.
/// Unset if no plane has a twentieth of the points.
std::optional<Ground> FindGround(std::span<const Eigen::Vector3d> returns,
                                 const Eigen::Vector3d& stated_up);

}  // namespace frustum
