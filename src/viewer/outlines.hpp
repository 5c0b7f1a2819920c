#pragma once

#include <array>
#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/projector.hpp"

// The lines that the viewer draws. Rerun's own camera has no lens, so all are worked out here.

namespace frustum::viewer {

using Line2d = std::vector<Eigen::Vector2d>;
using Line3d = std::vector<Eigen::Vector3d>;

/// The world has x ahead of the camera, y left and z up, and starts on the road below the camera.
Transform WorldFromLidar(const Calibration& calibration);

/// The edges of the space that is seen through `box`, up to `range` metres from the camera. They
/// are in the camera frame, and the last is the far rim.
std::vector<Line3d> FrustumEdges(const Projector& projector, const Box2d& box, double range);

/// The edges of a box, whose corners are in the camera frame and in LidarBox's order, as the lens
/// draws them, within `bounds`.
std::vector<Line2d> ProjectedEdges(const Projector& projector,
                                   const std::array<Eigen::Vector3d, 8>& corners,
                                   const Box2d& bounds);

}  // namespace frustum::viewer
