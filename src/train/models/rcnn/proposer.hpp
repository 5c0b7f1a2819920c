#pragma once

#include <vector>

#include "train/models/conv.hpp"
#include "train/models/loss_term.hpp"
#include "train/models/rcnn/image_batch.hpp"
#include "train/models/rcnn/mask_spec.hpp"
#include "train/models/rcnn/pyramid.hpp"

namespace frustum {

/// The region proposal network of Ren et al. 2015.
class RegionProposer {
 public:
  RegionProposer(ConvStore& store, const MaskSettings& settings);

  /// For each level, cells times anchors x 4.
  std::vector<at::Tensor> Anchors(const Pyramid& features, const ImageBatch& batch) const;

  /// For each image, its best boxes, up to `count`, with no gradient.
  std::vector<at::Tensor> Propose(const Pyramid& features, const std::vector<at::Tensor>& anchors,
                                  const ImageBatch& batch, std::int64_t count) const;

  /// The loss at `count` anchors of each image. The head runs again on the few cells around those,
  /// so that no gradient of a whole map is ever computed through it.
  std::vector<LossTerm> Loss(const Pyramid& features, const std::vector<at::Tensor>& anchors,
                             const ImageBatch& batch, std::int64_t count) const;

 private:
  struct Outputs {
    at::Tensor logits;   // B x cells times anchors
    at::Tensor offsets;  // The same x 4.
  };
  Outputs Predict(const at::Tensor& hidden) const;

  std::int64_t anchors_per_cell_;
  at::Tensor cell_anchors_;  // Levels x anchors x 4, around zero.
  std::vector<const Conv*> hidden_;
  const Conv* logits_;
  const Conv* offsets_;
};

}  // namespace frustum
