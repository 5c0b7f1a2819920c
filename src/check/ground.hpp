#pragma once

#include <optional>
#include <vector>

#include "frustum/scene.hpp"

namespace frustum {

/// A plane that many points lie on, in the level frame.
struct Plane {
  Eigen::Vector3d normal = Eigen::Vector3d::UnitY();  ///< With y, which is down, not negative.
  double below_lidar = 0;                             ///< In metres, along the normal.

  double TiltDegrees() const;
};

/// An even sample of at most `count` of a scan's returns.
std::vector<Eigen::Vector3d> SampleReturns(const PointCloud& cloud, std::size_t count);

/// By RANSAC, the plane with the most points among those that are within 30 degrees of level. Unset
/// if none has a twentieth of them.
std::optional<Plane> FindGround(const Scene& scene);

}  // namespace frustum
