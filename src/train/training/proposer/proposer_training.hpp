#pragma once

#include <filesystem>
#include <optional>

#include "train/models/device.hpp"
#include "train/training/proposer/proposer_config.hpp"
#include "train/training/proposer/scan_set.hpp"
#include "train/training/run_control.hpp"
#include "train/training/train_summary.hpp"

// A whole training run of the proposer. This header is free of LibTorch.

namespace frustum {

struct ProposerTrainingOptions {
  ProposerConfig config;
  TrainingDataOptions data;
  std::filesystem::path out;
  /// A proposer's file. Its widths replace the config's, and its classes are the default ones.
  std::optional<std::filesystem::path> init;
  Device device;
  int threads = 1;
  RunControl control;
  std::optional<ScanTuning> tuning{};
};

TrainSummary TrainProposer(ProposerTrainingOptions options, Reporter& reporter);

}  // namespace frustum
