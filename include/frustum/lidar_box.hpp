#pragma once

#include <array>

#include "frustum/boxes.hpp"
#include "frustum/calibration.hpp"

namespace frustum {

/// A box in the LiDAR frame, in metres.
struct LidarBox {
  Eigen::Vector3d center = Eigen::Vector3d::Zero();
  Eigen::Vector3d size = Eigen::Vector3d::Zero();  ///< Length, width and height.
  /// Its columns are the object's forward, left and up.
  Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();

  /// The turn about z from x to the object's forward, in radians. For a LiDAR whose z is up.
  double Yaw() const;
  /// The bottom face's front left, back left, back right and front right, then those above them.
  std::array<Eigen::Vector3d, 8> Corners() const;
};

/// Carries a box of the camera frame, which stands upright in the level frame, to the LiDAR's.
LidarBox ToLidarFrame(const Box3d& box, const Calibration& calibration);

/// The reverse. It keeps the centre, and drops any tilt against the level frame.
Box3d ToCameraFrame(const LidarBox& box, const Calibration& calibration);

/// The corners of a box of the camera frame, in that frame, in LidarBox's order.
std::array<Eigen::Vector3d, 8> CameraCorners(const Box3d& box, const Calibration& calibration);

}  // namespace frustum
