#pragma once

#include <array>

#include "core/frustum.hpp"
#include "frustum/boxes.hpp"
#include "frustum/calibration.hpp"

namespace frustum {

/// Which of a 2D box's left, top, right and bottom sides lie at the image's edge.
using CutSides = std::array<bool, 4>;

/// Those of `box` that come within a hundredth of the image's size of its edge, or pass it.
CutSides FindCutSides(const Box2d& box, const Box2d& image);

/// The homogeneous map from the coordinates of `box` to du and dv.
Eigen::Matrix3d OffsetsFromPixels(const Box2d& box);

/// How a 2D box looks into its frustum frame.
struct BoxWindow {
  /// Gives du and dv, times a depth that is positive in front of the camera.
  Projection offsets_from_frustum = Projection::Zero();
  CutSides is_cut{};

  FrustumSides Sides() const;
};

}  // namespace frustum
