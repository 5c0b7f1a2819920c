#include "core/upright.hpp"

#include <cmath>

namespace frustum {

Eigen::Vector3d UpOf(const Calibration& calibration) {
  return -(calibration.level_from_camera * calibration.camera_from_lidar)
              .linear()
              .row(1)
              .normalized();
}

Eigen::Vector3d UpOf(std::span<const View> views) {
  if (views.empty()) return Eigen::Vector3d::UnitZ();
  Eigen::Vector3d mean = Eigen::Vector3d::Zero();
  for (const View& view : views) mean += UpOf(view.calibration);
  mean.normalize();
  Eigen::Index axis = 0;
  if (mean.cwiseAbs().maxCoeff(&axis) < std::cos(kLeastTilt)) return mean;
  return std::copysign(1.0, mean[axis]) * Eigen::Vector3d::Unit(axis);
}

Upright::Upright(const Eigen::Vector3d& up) {
  const Eigen::Vector3d start = Eigen::Vector3d::Unit(std::abs(up.x()) > 0.9 ? 1 : 0);
  const Eigen::Vector3d left = up.cross(start).normalized();
  resting_ << left.cross(up), left, up;
}

Eigen::Matrix3d Upright::Axes(double yaw) const { return Eigen::AngleAxisd(yaw, Up()) * resting_; }

Eigen::Matrix3d Upright::CameraFromLidar(double yaw) const {
  return Eigen::Matrix3d{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}} * Axes(yaw).transpose();
}

double Upright::YawOf(const LidarBox& box) const {
  return LidarBox{.axes = resting_.transpose() * box.axes}.Yaw();
}

LidarBox Upright::FromLidar(const LidarBox& box) const {
  return {resting_.transpose() * box.center, box.size, YawAxes(YawOf(box))};
}

LidarBox Upright::ToLidar(const LidarBox& box) const {
  return {resting_ * box.center, box.size, resting_ * box.axes};
}

}  // namespace frustum
