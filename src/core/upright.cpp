#include "core/upright.hpp"

#include <cmath>

namespace frustum {
namespace {

Eigen::Vector3d UpOf(const Calibration& calibration) {
  return -(calibration.level_from_camera * calibration.camera_from_lidar)
              .linear()
              .row(1)
              .normalized();
}

Eigen::Vector3d UpOf(std::span<const View> views) {
  if (views.size() == 1) return UpOf(views[0].calibration);
  Eigen::Vector3d mean = Eigen::Vector3d::Zero();
  for (const View& view : views) mean += UpOf(view.calibration);
  mean.normalize();
  Eigen::Index axis = 0;
  if (mean.cwiseAbs().maxCoeff(&axis) < std::cos(kLeastTilt)) return mean;
  return std::copysign(1.0, mean[axis]) * Eigen::Vector3d::Unit(axis);
}

}  // namespace

Upright::Upright(const Eigen::Vector3d& up) {
  const Eigen::Vector3d start = Eigen::Vector3d::Unit(std::abs(up.x()) > 0.9 ? 1 : 0);
  const Eigen::Vector3d left = up.cross(start).normalized();
  resting_ << left.cross(up), left, up;
}

Upright::Upright(const Calibration& calibration) : Upright(UpOf(calibration)) {}

Upright::Upright(std::span<const View> views) : Upright(UpOf(views)) {}

Eigen::Matrix3d Upright::Axes(double yaw) const { return Eigen::AngleAxisd(yaw, Up()) * resting_; }

double Upright::YawOf(const LidarBox& box) const {
  return LidarBox{.axes = resting_.transpose() * box.axes}.Yaw();
}

KittiBox Upright::Level(const LidarBox& box) const {
  const Eigen::Vector3d center = resting_.transpose() * box.center;
  return {.bottom_center = {-center.y(), box.size.z() / 2 - center.z(), center.x()},
          .length = box.size.x(),
          .width = box.size.y(),
          .height = box.size.z(),
          .heading = WrapAngle(-YawOf(box) - kPi / 2)};
}

}  // namespace frustum
