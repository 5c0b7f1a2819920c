#pragma once

#include <filesystem>
#include <optional>

#include "core/reporter.hpp"
#include "train/models/device.hpp"
#include "train/samples/training_data.hpp"
#include "train/training/pointnet/frustum_config.hpp"
#include "train/training/run_control.hpp"
#include "train/training/train_summary.hpp"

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
  RunControl control;
};

TrainSummary TrainFrustumNet(FrustumTrainingOptions options, Reporter& reporter);

}  // namespace frustum
