#pragma once

#include <vector>

#include "train/models/loss_term.hpp"
#include "train/models/rcnn/image_batch.hpp"
#include "train/models/rcnn/region_heads.hpp"

namespace frustum {

/// The regions that the heads train on: every image's positives, and then every image's negatives.
struct RegionSample {
  Regions regions;
  at::Tensor slots;    ///< The true one of each.
  at::Tensor objects;  ///< For each positive, which of its image's it is on.
  at::Tensor offsets;  ///< For each positive, the way to that object's box.
};

/// Up to `count` of each image's proposals and true boxes.
RegionSample DrawRegions(const std::vector<at::Tensor>& proposals, const ImageBatch& batch,
                         std::int64_t count);

/// The terms `class` and `box`.
std::vector<LossTerm> BoxHeadLoss(const BoxHead& head, const Pyramid& features,
                                  const RegionSample& sample);

/// Over the positives whose objects have a mask; zero if there is none.
LossTerm MaskHeadLoss(const MaskHead& head, const Pyramid& features, const RegionSample& sample,
                      const ImageBatch& batch);

}  // namespace frustum
