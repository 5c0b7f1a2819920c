#pragma once

#include <span>

#include "core/angles.hpp"
#include "frustum/frame.hpp"
#include "frustum/lidar_box.hpp"

namespace frustum {

/// A camera that is tilted by less than this is not levelled, since KITTI labels its boxes upright
/// in a camera that is tilted by about one degree.
inline constexpr double kLeastTilt = Radians(2);

/// The way in which objects stand in a LiDAR's frame. Boxes of different cameras are compared in
/// it.
class Upright {
 public:
  /// `up` is a unit vector in the LiDAR frame.
  explicit Upright(const Eigen::Vector3d& up = Eigen::Vector3d::UnitZ());
  /// That of one camera's level frame.
  explicit Upright(const Calibration& calibration);
  /// That of a rig. Since each camera may keep a small tilt, several cameras agree on the LiDAR's
  /// axis that is within kLeastTilt of their mean, if there is one.
  explicit Upright(std::span<const View> views);

  Eigen::Vector3d Up() const { return resting_.col(2); }
  /// An object's forward, left and up. A yaw turns about up, from x or, where that is up, from y.
  Eigen::Matrix3d Axes(double yaw) const;
  double YawOf(const LidarBox& box) const;
  /// Along the ground, from the LiDAR.
  double RangeOf(const LidarBox& box) const { return Up().cross(box.center).norm(); }
  /// The box without its tilt, in a frame with x right, y down and z forward, as overlaps need it.
  KittiBox Level(const LidarBox& box) const;

 private:
  Eigen::Matrix3d resting_;
};

}  // namespace frustum
