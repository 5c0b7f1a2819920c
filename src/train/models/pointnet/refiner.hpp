#pragma once

#include <cstdint>

#include "train/models/pointnet/box_tensors.hpp"
#include "train/models/pointnet/point_networks.hpp"

namespace frustum {

/// The floats of a FrustumSides.
inline constexpr std::int64_t kSidesWidth = sizeof(FrustumSides) / sizeof(float);

/// What is known of B frustums after the segmenter. None of it has a gradient.
struct Evidence {
  PointSets points;    ///< With all nine channels.
  at::Tensor margins;  ///< T x N: the segmenter's foreground logit less its background logit.
  at::Tensor sides;    ///< B x kSidesWidth
  at::Tensor one_hot;  ///< B x classes
};

struct Refinement {
  BoxTensors boxes;
  at::Tensor flip_logits;      ///< B: positive where the heading is off by pi.
  at::Tensor quality_logits;   ///< B
                               /// Undefined unless the model verifies.
  at::Tensor presence_logits;  ///< B
  at::Tensor class_logits;     ///< B x classes

  /// The boxes with those headings turned round.
  BoxTensors Oriented() const;
};

/// The second pass. It corrects a box from the points around it, the ground and neighbours too, and
/// from how the box sits in its frustum; says how good the result is; and labels the points again
/// by it. It sees neither colour nor intensity.
class Refiner {
 public:
  Refiner(Weights& weights, const Architecture& architecture, std::int64_t class_count);

  Refinement Refine(const Evidence& evidence, const BoxTensors& boxes, Mode mode) const;
  /// T x N margins that replace the segmenter's. No gradient reaches `refinement`.
  at::Tensor Relabel(const Evidence& evidence, const Refinement& refinement, Mode mode) const;

 private:
  Refiner(LayerFactory labeller, const Architecture& architecture, std::int64_t class_count);
  std::vector<AffineMap> LabelMaps() const;

  bool any_size_;
  RegressionNet net_;
  Mlp label_hidden_;
  Layer label_output_;
};

}  // namespace frustum
