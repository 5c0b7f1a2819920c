#pragma once

#include <array>
#include <optional>

#include "frustum/boxes.hpp"
#include "frustum/calibration.hpp"

namespace frustum {

/// Takes points of the camera frame to pixels and back, through the lens.
class Projector {
 public:
  explicit Projector(const Calibration& calibration);

  /// Unset for a point behind the camera, or beyond the lens's reach: more than 85 degrees off the
  /// axis, or so far that the distortion's polynomial would fold it back into the image.
  std::optional<Eigen::Vector2d> Pixel(const Eigen::Vector3d& in_camera) const;
  /// Where an ideal lens would have drawn what is at `pixel`; at most at the edge of that reach.
  Eigen::Vector2d Undistort(const Eigen::Vector2d& pixel) const;
  /// The point that is seen at `pixel`, `depth` metres in front of the camera.
  Eigen::Vector3d PointAt(const Eigen::Vector2d& pixel, double depth) const;
  /// The rectangle around what can be seen of a box with these corners, ordered as a bottom face
  /// and then the top one. It is not clipped to the image. Empty if nothing is seen.
  Box2d Outline(const std::array<Eigen::Vector3d, 8>& corners) const;

 private:
  Eigen::Vector2d Distort(const Eigen::Vector2d& ray) const;

  Projection image_from_camera_;
  Eigen::Matrix3d ray_from_pixel_;
  Lens lens_;
  bool is_ideal_;
  double reach_ = 0;  // The tangent of the largest angle to the axis.
};

}  // namespace frustum
