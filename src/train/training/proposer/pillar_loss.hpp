#pragma once

#include "train/models/loss_term.hpp"

namespace frustum {

/// `outputs` has a row of PillarOutput, and `targets` one of PillarTarget, for each pillar of that
/// many samples.
std::vector<LossTerm> PillarLoss(const at::Tensor& outputs, const at::Tensor& targets, int classes,
                                 int samples);

}  // namespace frustum
