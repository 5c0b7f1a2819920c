#pragma once

#include <Eigen/Geometry>

namespace frustum {

// Unaligned, so that the layout does not depend on the SIMD flags of the code that uses them.
using Projection = Eigen::Matrix<double, 3, 4, Eigen::DontAlign>;
using Transform = Eigen::Transform<double, 3, Eigen::AffineCompact, Eigen::DontAlign>;

/// The height of KITTI's camera above the road, in metres.
inline constexpr double kKittiCameraHeight = 1.65;

/// Where the sensors are. The camera frame has x right, y down and z forward.
struct Calibration {
  Projection image_from_camera = Projection::Identity();
  Transform camera_from_lidar = Transform::Identity();
  /// The level frame is the camera's as if it were upright and at KITTI's height. Objects stand
  /// upright in it, so a 3D box's heading turns about its y axis.
  Transform level_from_camera = Transform::Identity();
};

/// The turn that levels a camera, taking the LiDAR's z axis as up. A tilt under 2 degrees is left
/// alone, since KITTI labels its boxes upright in a camera that is tilted by about one. So is a
/// tilt over 45 degrees, which means that the LiDAR's z axis is not its vertical one.
Transform LevelFromCamera(const Transform& camera_from_lidar);

}  // namespace frustum
