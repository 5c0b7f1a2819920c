#pragma once

#include <vector>

#include "train/models/conv.hpp"
#include "train/models/rcnn/box_ops.hpp"
#include "train/models/rcnn/mask_spec.hpp"
#include "train/models/rcnn/pyramid.hpp"

namespace frustum {

inline constexpr BoxCoder kRegionCoder{10, 5};

/// Classifies regions, and corrects their boxes. The slots are the background and the categories.
class BoxHead {
 public:
  struct Outputs {
    at::Tensor logits;   ///< K x slots
    at::Tensor offsets;  ///< K x slots x 4
  };

  BoxHead(ConvStore& store, const MaskSettings& settings, std::int64_t slots);
  /// In fp32.
  Outputs Forward(const Pyramid& features, const Regions& regions, Mode mode) const;

 private:
  std::vector<const Conv*> convolutions_;
  std::vector<const Conv*> dense_;
  const Conv* logits_;
  const Conv* offsets_;
};

class MaskHead {
 public:
  MaskHead(ConvStore& store, const MaskSettings& settings, std::int64_t slots);
  /// K x 28 x 28 logits in fp32, of each region's own slot. Those of the others are not computed.
  at::Tensor Forward(const Pyramid& features, const Regions& regions, const at::Tensor& slots,
                     Mode mode) const;

 private:
  std::vector<const Conv*> convolutions_;
  const Conv* enlarge_;
  const Conv* logits_;
};

}  // namespace frustum
