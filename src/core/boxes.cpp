#include <cmath>

#include "core/frames.hpp"
#include "core/kitti_box.hpp"

namespace frustum {
namespace {

Transform LevelFromLidar(const Calibration& calibration) {
  return calibration.level_from_camera * calibration.camera_from_lidar;
}

}  // namespace

double LidarBox::Yaw() const { return std::atan2(axes(1, 0), axes(0, 0)); }

std::array<Eigen::Vector3d, 8> LidarBox::Corners() const {
  std::array<Eigen::Vector3d, 8> corners;
  for (int i = 0; i < 8; ++i) {
    const Eigen::Vector3d side((i + 1) % 4 < 2 ? 1 : -1, i % 4 < 2 ? 1 : -1, i < 4 ? -1 : 1);
    corners[i] = center + axes * side.cwiseProduct(size / 2);
  }
  return corners;
}

LidarBox ToLidarFrame(const KittiBox& box, const Calibration& calibration) {
  const Eigen::Vector3d center_in_level =
      calibration.level_from_camera * box.bottom_center - Eigen::Vector3d(0, box.height / 2, 0);
  const double cosine = std::cos(box.heading);
  const double sine = std::sin(box.heading);
  const Eigen::Matrix3d axes_in_level{{cosine, sine, 0}, {0, 0, -1}, {-sine, cosine, 0}};
  const Transform lidar_from_level = LevelFromLidar(calibration).inverse();
  Eigen::Matrix3d axes = lidar_from_level.linear() * axes_in_level;
  if (axes.determinant() < 0) axes.col(1) *= -1;  // Stays a rotation in a left-handed frame.
  return {lidar_from_level * center_in_level, box.Size(), axes};
}

KittiBox ToCameraFrame(const LidarBox& box, const Calibration& calibration) {
  const Transform level_from_lidar = LevelFromLidar(calibration);
  const Eigen::Vector3d forward = level_from_lidar.linear() * box.axes.col(0);
  const Eigen::Vector3d bottom_in_level =
      level_from_lidar * box.center + Eigen::Vector3d(0, box.size.z() / 2, 0);
  return {.bottom_center = calibration.level_from_camera.inverse() * bottom_in_level,
          .length = box.size.x(),
          .width = box.size.y(),
          .height = box.size.z(),
          .heading = std::atan2(-forward.z(), forward.x())};
}

std::array<Eigen::Vector3d, 8> CameraCorners(const KittiBox& box, const Calibration& calibration) {
  return CornersInCamera(ToLidarFrame(box, calibration), calibration);
}

}  // namespace frustum
