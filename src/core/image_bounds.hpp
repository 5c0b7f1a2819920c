#pragma once

#include <optional>

#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// The size of the view's image, or else the one that its calibration states.
inline std::optional<Box2d> KnownImageBounds(const View& view) {
  const bool has_image = !view.image.IsEmpty();
  const double width = has_image ? view.image.width : view.calibration.image_width;
  const double height = has_image ? view.image.height : view.calibration.image_height;
  return width > 0 ? std::optional(Box2d{0, 0, width, height}) : std::nullopt;
}

/// KnownImageBounds(), or else an image whose centre is the principal point.
inline Box2d ImageBounds(const View& view) {
  const Eigen::Matrix3d axes = view.calibration.image_from_camera.leftCols<3>();
  const Eigen::Vector2d size =
      (2 * (axes * axes.row(2).transpose()).hnormalized()).cwiseMax(64).cwiseMin(1 << 16);
  return KnownImageBounds(view).value_or(Box2d{0, 0, size.x(), size.y()});
}

}  // namespace frustum
