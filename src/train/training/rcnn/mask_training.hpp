#pragma once

#include <filesystem>
#include <optional>

#include "train/models/device.hpp"
#include "train/samples/image_data.hpp"
#include "train/training/rcnn/mask_config.hpp"
#include "train/training/run_control.hpp"
#include "train/training/train_summary.hpp"

// A whole training run of Mask R-CNN. This header is free of LibTorch.

namespace frustum {

struct MaskTrainingOptions {
  MaskConfig config;
  ImageDataOptions data;
  std::filesystem::path out;
  /// Anything that ReadStateDict() reads. What it tells of the architecture replaces the config's.
  /// Without it, nothing is frozen.
  std::optional<std::filesystem::path> init;
  Device device;
  int threads = 1;
  RunControl control;
};

TrainSummary TrainMaskRcnn(MaskTrainingOptions options, Reporter& reporter);

}  // namespace frustum
