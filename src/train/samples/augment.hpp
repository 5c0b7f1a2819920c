#pragma once

#include <cstdint>
#include <span>

#include "core/kitti_box.hpp"
#include "core/random.hpp"
#include "train/samples/training_object.hpp"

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
  /// Each sample's box_shift and box_scale are multiplied by a uniform draw from 0..1 to this
  /// power, so that good 2D boxes are common and poor ones still occur.
  double box_taper = 0;
  double drop_beams = 0;  ///< The chance of a frustum with a half to a quarter of the beams.
  /// How often a class is mistaken for another, as a multiple of the rates in DetectorMistakes().
  double wrong_class = 0;
  double drop_class = 0;  ///< The chance that an object is given as kAnyClass, if that is a class.

  void Check() const;
};

/// What a model wants of a frustum, as in Architecture.
struct FrustumView {
  double margin = 0;
  bool neighbourhood = false;
};

/// The place among `classes` of the class that the model is told for an object.
int DrawGivenClass(const TrainingObject& object, std::span<const std::string> classes,
                   const AugmentOptions& options, Random& random);

/// Cuts a perturbed frustum from `object`, fills `points` and `labels` with a draw of its points in
/// random order, and returns the 3D box in their frame. No point repeats unless all are used. The
/// 2D box's pyramid goes to `sides` if that is given.
KittiBox DrawSample(const TrainingObject& object, const AugmentOptions& options, Random& random,
                    std::span<FrustumPoint> points, std::span<std::int64_t> labels,
                    const FrustumView& view = {}, FrustumSides* sides = nullptr);

}  // namespace frustum
