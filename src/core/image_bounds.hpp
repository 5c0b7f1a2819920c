#pragma once

#include <optional>

#include "frustum/boxes.hpp"
#include "frustum/scan.hpp"

namespace frustum {

/// The size of the scene's image, or else the one that its calibration states.
template <typename SceneOrView>
std::optional<Box2d> KnownImageBounds(const SceneOrView& scene) {
  const bool has_image = !scene.image.IsEmpty();
  const double width = has_image ? scene.image.width : scene.calibration.image_width;
  const double height = has_image ? scene.image.height : scene.calibration.image_height;
  return width > 0 ? std::optional(Box2d{0, 0, width, height}) : std::nullopt;
}

/// The same size, or else an image whose centre is the principal point.
template <typename SceneOrView>
Box2d ImageBounds(const SceneOrView& scene) {
  const Eigen::Matrix3d axes = scene.calibration.image_from_camera.template leftCols<3>();
  const Eigen::Vector2d size =
      (2 * (axes * axes.row(2).transpose()).hnormalized()).cwiseMax(64).cwiseMin(1 << 16);
  return KnownImageBounds(scene).value_or(Box2d{0, 0, size.x(), size.y()});
}

}  // namespace frustum
