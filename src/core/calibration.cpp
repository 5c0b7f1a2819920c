#include "frustum/calibration.hpp"

#include <cmath>

#include "core/angles.hpp"
#include "core/options.hpp"
#include "core/upright.hpp"

namespace frustum {
namespace {

// No rig is this large, in metres. One in millimetres or centimetres mostly is.
constexpr double kMostOffset = 1000;

void CheckRigid(std::string_view name, const Transform& transform) {
  const Eigen::Matrix3d turn = transform.linear();
  if (!(turn * turn.transpose()).isIdentity(0.05)) {
    throw OptionError(
        fmt::format("{} is not a rotation: its determinant is {:.3g}, and its rows must be "
                    "orthogonal and of length 1",
                    name, turn.determinant()));
  }
  RequireOption(transform.translation().norm() < kMostOffset, fmt::format("the shift of {}", name),
                transform.translation().norm(), "in metres, and under 1000");
}

// Keeps the direction in which the camera looks, seen from above. A small tilt is kept too, also
// that of a camera which lies on its side or upside down.
Eigen::Matrix3d LevelAxes(const Eigen::Vector3d& up_in_camera) {
  Eigen::Vector3d down = -up_in_camera.normalized();
  if (down.head<2>().cwiseAbs().maxCoeff() > std::cos(kLeastTilt)) down = down.array().round();
  Eigen::Vector3d right = down.cross(Eigen::Vector3d::UnitZ());
  if (right.norm() < 0.05) right = Eigen::Vector3d::UnitX() - down.x() * down;
  right.normalize();
  Eigen::Matrix3d axes;
  axes << right.transpose(), down.transpose(), right.cross(down).transpose();
  return axes;
}

}  // namespace

Eigen::Vector3d GuessUp(const Transform& camera_from_lidar) {
  const Eigen::Vector3d image_up = -camera_from_lidar.linear().row(1).normalized();
  const bool is_other_axis = image_up.z() < std::cos(Radians(60)) &&
                             image_up.cwiseAbs().maxCoeff() > std::cos(Radians(30));
  return is_other_axis ? Eigen::Vector3d(image_up.array().round()) : Eigen::Vector3d::UnitZ();
}

void CheckCalibration(const Calibration& calibration) {
  const Projection& p = calibration.image_from_camera;
  if (!p.allFinite() || p(0, 0) < 1 || p(1, 1) < 1 || p(2, 2) <= 0 ||
      !(p.leftCols<3>().determinant() > 0) || p.cwiseAbs().maxCoeff() > 1e9) {
    throw OptionError(
        fmt::format("the camera matrix is none: its focal lengths are {} and {} pixels, and its "
                    "last row is {}, {}, {}",
                    p(0, 0), p(1, 1), p(2, 0), p(2, 1), p(2, 2)));
  }
  CheckRigid("camera_from_lidar", calibration.camera_from_lidar);
  CheckRigid("level_from_camera", calibration.level_from_camera);
  for (const double value : calibration.lens.distortion) {
    RequireInRange("a distortion coefficient", value, -1e6, 1e6);
  }
  for (const double value : calibration.lens.thin_prism) {
    RequireInRange("a thin-prism coefficient", value, -1e6, 1e6);
  }
}

Calibration MakeCalibration(const RigGeometry& rig) {
  Calibration calibration{.camera_from_lidar = rig.camera_from_lidar, .lens = rig.lens};
  calibration.image_from_camera.leftCols<3>() = rig.camera_matrix;
  CheckCalibration(calibration);
  RequireInRange("the LiDAR's height", rig.lidar_height, 0, 100);
  const bool is_stated = !rig.lidar_up.isZero(0);
  const Eigen::Vector3d up = is_stated ? rig.lidar_up.normalized() : GuessUp(rig.camera_from_lidar);
  RequireOption(up.allFinite(), "the LiDAR's up", up.norm(), "a direction");
  Level(up, rig.lidar_height, calibration);
  calibration.guesses_up = !is_stated && up.z() < 1;
  return calibration;
}

void Level(const Eigen::Vector3d& up, double lidar_height, Calibration& calibration) {
  const Transform& camera_from_lidar = calibration.camera_from_lidar;
  const double height = lidar_height + up.dot(camera_from_lidar.inverse().translation());
  calibration.level_from_camera.linear() = LevelAxes(camera_from_lidar.linear() * up);
  // Frustums start at the level frame's origin, so that goes where a stereo baseline puts the lens.
  const Projection& projection = calibration.image_from_camera;
  calibration.level_from_camera.translation() = calibration.level_from_camera.linear() *
                                                projection.leftCols<3>().inverse() *
                                                projection.col(3);
  calibration.level_from_camera.translation().y() = kKittiCameraHeight - height;
}

Transform LevelFromCamera(const Transform& camera_from_lidar) {
  const Eigen::Vector3d up_in_camera = camera_from_lidar.linear().col(2).normalized();
  Transform level_from_camera = Transform::Identity();
  if (-up_in_camera.y() > std::cos(Radians(45)))
    level_from_camera.linear() = LevelAxes(up_in_camera);
  return level_from_camera;
}

}  // namespace frustum
