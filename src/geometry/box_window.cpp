#include "geometry/box_window.hpp"

#include <Eigen/LU>

#include "geometry/boxes.hpp"

namespace frustum {

CutSides FindCutSides(const Box2d& box, const Box2d& image) {
  const Box2d inner = Grown(image, -0.01);
  return {box.left <= inner.left, box.top <= inner.top, box.right >= inner.right,
          box.bottom >= inner.bottom};
}

Eigen::Matrix3d OffsetsFromPixels(const Box2d& box) {
  return Eigen::Matrix3d{{2 / box.Width(), 0, -(box.left + box.right) / box.Width()},
                         {0, 2 / box.Height(), -(box.top + box.bottom) / box.Height()},
                         {0, 0, 1}};
}

FrustumSides BoxWindow::Sides() const {
  const Eigen::Vector3d apex =
      -offsets_from_frustum.leftCols<3>().inverse() * offsets_from_frustum.col(3);
  FrustumSides sides;
  if (!(apex.norm() < 1e6)) return sides;  // It is no camera, so nothing is known.
  Eigen::Vector3f::Map(sides.apex.data()) = apex.cast<float>();
  for (int side = 0; side < 4; ++side) {
    if (is_cut[side]) continue;
    // Inside, du and dv are at least -1 and at most 1.
    const Eigen::RowVector4d plane =
        offsets_from_frustum.row(2) + (side < 2 ? 1 : -1) * offsets_from_frustum.row(side % 2);
    Eigen::RowVector4f::Map(sides.planes[side].data()) =
        (plane / plane.head<3>().norm()).cast<float>();
  }
  return sides;
}

}  // namespace frustum
