#pragma once

#include <cstdint>
#include <span>

#include "core/random.hpp"
#include "dataset/training_object.hpp"

namespace frustum {

/// Each amount is the limit of a uniform draw around zero. All zero changes nothing.
struct AugmentOptions {
  double box_shift = 0;       ///< Of the 2D box, as a share of its size.
  double box_scale = 0;       ///< Of each side of the 2D box.
  double mirror = 0;          ///< The chance of swapping left and right.
  double depth_shift = 0;     ///< As a share of the object's depth.
  double side_shift = 0;      ///< Sideways and vertical, in metres.
  double turn = 0;            ///< About the object, in radians.
  double scale = 0;           ///< About the object.
  double gain = 0;            ///< Of intensity, and of each colour.
  double drop_color = 0;      ///< The chance of a frustum with no colour.
  double drop_intensity = 0;  ///< The chance of a frustum with no intensity.

  void Check() const;
};

/// Cuts a perturbed frustum from `object`, fills `points` and `labels` with a draw of its points in
/// random order, and returns the 3D box in their frame. No point repeats unless all are used.
Box3d DrawSample(const TrainingObject& object, const AugmentOptions& options, Random& random,
                 std::span<FrustumPoint> points, std::span<std::int64_t> labels);

}  // namespace frustum
