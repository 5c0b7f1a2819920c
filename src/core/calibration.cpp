#include "frustum/calibration.hpp"

#include "core/angles.hpp"

namespace frustum {

Transform LevelFromCamera(const Transform& camera_from_lidar) {
  const Eigen::Vector3d up_in_camera = camera_from_lidar.linear().col(2).normalized();
  const Eigen::Vector3d up_in_level = -Eigen::Vector3d::UnitY();
  const Eigen::Vector3d axis = up_in_camera.cross(up_in_level);
  const double tilt = std::atan2(axis.norm(), up_in_camera.dot(up_in_level));

  Transform level_from_camera = Transform::Identity();
  if (tilt > Radians(2) && tilt < Radians(45)) {
    level_from_camera.linear() = Eigen::AngleAxisd(tilt, axis.normalized()).toRotationMatrix();
  }
  return level_from_camera;
}

}  // namespace frustum
