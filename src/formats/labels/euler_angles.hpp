#pragma once

#include <cmath>

#include <Eigen/Geometry>

// Rotations as the angles about x, y and z that annotation tools store, in radians.

namespace frustum {

/// The product of the turns about x, y and z, in that order, as in three.js and so in CVAT and
/// SUSTechPOINTS.
inline Eigen::Matrix3d FromEulerXyz(const Eigen::Vector3d& angles) {
  return Eigen::Matrix3d(Eigen::AngleAxisd(angles.x(), Eigen::Vector3d::UnitX()) *
                         Eigen::AngleAxisd(angles.y(), Eigen::Vector3d::UnitY()) *
                         Eigen::AngleAxisd(angles.z(), Eigen::Vector3d::UnitZ()));
}

/// The reverse. A box that stands on the LiDAR's xy plane has only the angle about z.
inline Eigen::Vector3d ToEulerXyz(const Eigen::Matrix3d& axes) {
  const double x = std::atan2(-axes(1, 2), axes(2, 2));
  const double y = std::atan2(axes(0, 2), std::hypot(axes(1, 2), axes(2, 2)));
  // What is left is a turn about z, also where x could have been any angle.
  const Eigen::Matrix3d rest = FromEulerXyz({x, y, 0}).transpose() * axes;
  return {x, y, std::atan2(rest(1, 0), rest(0, 0))};
}

/// The same two for the product in the opposite order, as in labelCloud.
inline Eigen::Matrix3d FromEulerZyx(const Eigen::Vector3d& angles) {
  return FromEulerXyz(-angles).transpose();
}
inline Eigen::Vector3d ToEulerZyx(const Eigen::Matrix3d& axes) {
  return -ToEulerXyz(axes.transpose());
}

}  // namespace frustum
