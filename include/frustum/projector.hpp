#pragma once

#include <array>
#include <optional>

#include "frustum/boxes.hpp"
#include "frustum/calibration.hpp"

namespace frustum {

/// Converts between points in the camera frame and pixels, allowing for the lens's distortion.
class Projector {
 public:
  explicit Projector(const Calibration& calibration);

  /// Returns the pixel that shows a point, or nothing if the point is behind the camera or beyond
  /// the lens's reach. The reach ends 85 degrees from the optical axis, or sooner if the distortion
  /// polynomial would fold points back into the image.
  std::optional<Eigen::Vector2d> Pixel(const Eigen::Vector3d& in_camera) const;
  /// Returns where `pixel` would be in an image without distortion. A pixel beyond the lens's reach
  /// is moved to the edge of the reach.
  Eigen::Vector2d Undistort(const Eigen::Vector2d& pixel) const;
  /// Returns the point that is seen at `pixel`, `depth` metres in front of the camera.
  Eigen::Vector3d PointAt(const Eigen::Vector2d& pixel, double depth) const;
  /// Returns the rectangle around the visible part of a 3D box, or an empty rectangle if no part is
  /// visible. `corners` lists the bottom face and then the top face. The rectangle is not clipped
  /// to the image.
  Box2d Outline(const std::array<Eigen::Vector3d, 8>& corners) const;

 private:
  Eigen::Vector2d Distort(const Eigen::Vector2d& ray) const;

  Projection image_from_camera_;
  Eigen::Matrix3d ray_from_pixel_;
  Lens lens_;
  bool is_ideal_;
  double reach_ = 0;  // The tangent of the largest visible angle from the optical axis.
};

}  // namespace frustum
