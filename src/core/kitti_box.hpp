#pragma once

#include "frustum/calibration.hpp"
#include "frustum/lidar_box.hpp"

// KITTI's files and the networks give boxes in a camera's axes. All else uses LidarBox.

namespace frustum {

/// An upright 3D box in KITTI's convention: x points right, y down and z forward, in metres.
struct KittiBox {
  Eigen::Vector3d bottom_center = Eigen::Vector3d::Zero();
  double length = 0;  ///< Along the box's own x axis.
  double width = 0;   ///< Along the box's own z axis.
  double height = 0;
  double heading = 0;  ///< The rotation about the y axis, in radians: KITTI's `rotation_y`.

  Eigen::Vector3d Center() const { return bottom_center - Eigen::Vector3d(0, height / 2, 0); }
  Eigen::Vector3d Size() const { return {length, width, height}; }
};

/// Converts a box from the camera frame to the LiDAR frame. The box is taken to stand upright in
/// the level frame, which calibration.hpp defines.
LidarBox ToLidarFrame(const KittiBox& box, const Calibration& calibration);

/// Converts a box from the LiDAR frame to the camera frame. The centre is kept. A box that is
/// tilted in the level frame is stood upright.
KittiBox ToCameraFrame(const LidarBox& box, const Calibration& calibration);

/// Returns a box's corners in the camera frame, in the same order as LidarBox::Corners().
std::array<Eigen::Vector3d, 8> CameraCorners(const KittiBox& box, const Calibration& calibration);

}  // namespace frustum
