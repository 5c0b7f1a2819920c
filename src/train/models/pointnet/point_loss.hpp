#pragma once

#include <ATen/core/Tensor.h>

#include "train/models/pointnet/loss_options.hpp"

namespace frustum {

/// The cross-entropy of B x N margins (the object's logit less the background's) and labels, which
/// may be kIgnoreLabel. It is the mean of each frustum's weighted mean, in which a frustum with no
/// point that counts is zero. So it is always finite, and the same however a batch is split.
at::Tensor PointLoss(const at::Tensor& margins, const at::Tensor& labels,
                     const PointLossOptions& options);

}  // namespace frustum
