#pragma once

#include "core/kitti_box.hpp"
#include "frustum/boxes.hpp"

// Intersection over union, in 0..1. A box with no area or volume overlaps nothing.

namespace frustum {

/// The smallest rectangle around what `box` has in common with a convex shape of four corners.
Box2d CommonHull(const Box2d& box, const std::array<Eigen::Vector2d, 4>& corners);

double Iou2d(const Box2d& a, const Box2d& b);

/// Of the two footprints, seen from above.
double IouBirdsEye(const KittiBox& a, const KittiBox& b);

double Iou3d(const KittiBox& a, const KittiBox& b);

/// For boxes that stand upright in the same way, whichever way that is.
double IouBirdsEye(const LidarBox& a, const LidarBox& b);
double Iou3d(const LidarBox& a, const LidarBox& b);

}  // namespace frustum
