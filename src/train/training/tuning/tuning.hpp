#pragma once

#include "train/training/pointnet/frustum_training.hpp"
#include "train/training/proposer/proposer_training.hpp"

// Tuning is training that starts from a bundled model. By itself it mixes in simulated scenes,
// holds frames out, and compares the models on those. This header is free of LibTorch.

namespace frustum {

inline constexpr int kUsualSimulatedScenes = 800;

TrainSummary TuneProposer(ProposerTrainingOptions options, Reporter& reporter);

/// `start` is the bundled model's name. After `road`, the proposer is tuned as `proposer` says,
/// into ProposerOfRun(), if the sources are folders.
TrainSummary TuneModel(std::string_view start, FrustumTrainingOptions options, int simulated_scenes,
                       const ProposerConfig& proposer, Reporter& reporter);

}  // namespace frustum
