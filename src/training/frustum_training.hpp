#pragma once

#include <filesystem>
#include <optional>

#include "core/reporter.hpp"
#include "dataset/training_data.hpp"
#include "models/device.hpp"
#include "runtime/fault_drill.hpp"
#include "runtime/supervisor.hpp"
#include "training/frustum_config.hpp"
#include "training/train_summary.hpp"

// A whole training run of Frustum-PointNet. This header is free of LibTorch.

namespace frustum {

struct FrustumTrainingOptions {
  FrustumConfig config;
  TrainingDataOptions data;
  std::filesystem::path out;
  /// A model, whose architecture, classes and size templates then replace the config's and the
  /// data's; or a bare state dict of the segmenter that the config describes.
  std::optional<std::filesystem::path> init;
  Device device;
  int threads = 1;

  /// Go on from the checkpoint in `out`, if there is one, which then stands in for `init`.
  bool resume = false;
  /// If set, a resumed run has its checkpoint's config with these `KEY=VALUE`s, and not `config`.
  std::optional<std::vector<std::string>> config_changes;
  /// Lets a run resume on other data than its checkpoint's. It then forgets its best score.
  bool new_data = false;
  const Ranks* ranks = &Ranks::Alone();
  /// Whether a stop signal makes the run save and return.
  bool stops_on_signals = false;
  FaultDrill drill;
  std::optional<Attempt::Probe> probe;  ///< Instead of training.
};

TrainSummary TrainFrustumNet(FrustumTrainingOptions options, Reporter& reporter);

}  // namespace frustum
