#pragma once

#include <array>

#include <Eigen/Core>

namespace frustum {

/// A box in the LiDAR frame, in metres.
struct LidarBox {
  Eigen::Vector3d center = Eigen::Vector3d::Zero();
  Eigen::Vector3d size = Eigen::Vector3d::Zero();  ///< Length, width and height.
  /// The columns are unit vectors that point to the object's front, left and top.
  Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();

  /// The angle about the z axis from the x axis to the object's front, in radians. It describes the
  /// heading only if the LiDAR's z axis points up.
  double Yaw() const;
  /// The four bottom corners (front left, back left, back right, front right), and then the four
  /// top corners in the same order.
  std::array<Eigen::Vector3d, 8> Corners() const;
};

}  // namespace frustum
