#pragma once

#include <span>

#include "core/angles.hpp"
#include "frustum/frame.hpp"
#include "frustum/lidar_box.hpp"

namespace frustum {

/// A camera that is tilted by less than this is not levelled, since KITTI labels its boxes upright
/// in a camera that is tilted by about one degree.
inline constexpr double kLeastTilt = Radians(2);

/// The upward direction of one camera's level frame, in the LiDAR frame.
Eigen::Vector3d UpOf(const Calibration& calibration);
/// The up that these cameras were levelled by. Since each may keep a small tilt, it is the LiDAR's
/// axis that is within kLeastTilt of their mean, if there is one. With no camera it is z.
Eigen::Vector3d UpOf(std::span<const View> views);

/// Sets a camera's level frame from its rig's up and the LiDAR's height above the road.
void Level(const Eigen::Vector3d& up, double lidar_height, Calibration& calibration);

/// The axes of a box that stands upright where z is up.
inline Eigen::Matrix3d YawAxes(double yaw) {
  return Eigen::AngleAxisd(yaw, Eigen::Vector3d::UnitZ()).toRotationMatrix();
}

/// The way in which objects stand in a LiDAR's frame. The *upright frame* is the LiDAR's frame,
/// turned so that z is up.
class Upright {
 public:
  /// `up` is a unit vector in the LiDAR frame.
  explicit Upright(const Eigen::Vector3d& up = Eigen::Vector3d::UnitZ());
  explicit Upright(const Frame& frame) : Upright(frame.up ? *frame.up : UpOf(frame.views)) {}

  Eigen::Vector3d Up() const { return resting_.col(2); }
  /// An object's forward, left and up. A yaw turns about up, from x or, where that is up, from y.
  Eigen::Matrix3d Axes(double yaw) const;
  /// The turn into the frame of a level camera that looks along a yaw.
  Eigen::Matrix3d CameraFromLidar(double yaw) const;
  double YawOf(const LidarBox& box) const;
  /// Along the ground, from the LiDAR.
  double RangeOf(const LidarBox& box) const { return Up().cross(box.center).norm(); }
  /// A box of the LiDAR frame in the upright frame, without any tilt.
  LidarBox FromLidar(const LidarBox& box) const;
  LidarBox ToLidar(const LidarBox& box) const;

 private:
  Eigen::Matrix3d resting_;
};

}  // namespace frustum
