#pragma once

#include "train/models/loss_term.hpp"
#include "train/models/tracks/track_model.hpp"
#include "train/training/tracks/labelled_track.hpp"

namespace frustum {

/// Every track counts alike, whatever its size and its number of views. `refinements` are the
/// decoded `outputs`, from which the soundness learns how often such boxes are right.
std::vector<LossTerm> TrackLoss(std::span<const LabelledTrack> tracks,
                                std::span<const tracking::Refinement> refinements,
                                const TrackTensors& outputs, const at::Tensor& owners);

}  // namespace frustum
