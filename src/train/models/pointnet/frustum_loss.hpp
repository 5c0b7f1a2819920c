#pragma once

#include <array>
#include <vector>

#include "train/models/loss_term.hpp"
#include "train/models/pointnet/frustum_net.hpp"
#include "train/models/pointnet/loss_options.hpp"

namespace frustum {

/// A batch on the device, with the fields and shapes of BatchBuffers.
struct FrustumBatch {
  at::Tensor points;
  at::Tensor labels;
  at::Tensor classes;
  at::Tensor centers;
  at::Tensor sizes;
  at::Tensor heading_bins;
  at::Tensor heading_residuals;
  at::Tensor sides;
  at::Tensor true_classes;
};

inline constexpr std::array kBatchFields{&FrustumBatch::points,
                                         &FrustumBatch::labels,
                                         &FrustumBatch::classes,
                                         &FrustumBatch::centers,
                                         &FrustumBatch::sizes,
                                         &FrustumBatch::heading_bins,
                                         &FrustumBatch::heading_residuals,
                                         &FrustumBatch::sides,
                                         &FrustumBatch::true_classes};

/// The multi-task loss of Qi et al. 2018, equations 2 and 3, and the refiner's terms, in fp32.
std::vector<LossTerm> FrustumLoss(const Prediction& prediction, const FrustumBatch& truth,
                                  const at::Tensor& size_templates,
                                  const PointLossOptions& options = {});

/// That loss of a training pass over `batch`.
inline std::vector<LossTerm> TrainingLoss(const FrustumNet& net, const FrustumBatch& batch,
                                          std::int64_t mask_points,
                                          const PointLossOptions& options = {}) {
  return FrustumLoss(
      net.Forward(batch.points, batch.classes, mask_points, Mode::kTrain, batch.sides), batch,
      net.SizeTemplates(), options);
}

/// Its first term, for B x N x 2 logits.
LossTerm SegmentationLoss(const at::Tensor& logits, const at::Tensor& labels,
                          const PointLossOptions& options = {});

}  // namespace frustum
