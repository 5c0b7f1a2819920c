#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "train/models/device.hpp"
#include "train/training/run_control.hpp"
#include "train/training/train_options.hpp"
#include "train/training/train_summary.hpp"

// A whole training run of the track refiner. This header is free of LibTorch.

namespace frustum {

/// Everything that its config file sets. data/track_presets/default.toml describes it.
struct TrackConfig {
  TrainOptions train;
  int drives = 0;
  int val_drives = 0;
};

TrackConfig LoadTrackConfig(const std::string& preset_or_file,
                            std::span<const std::string> assignments);

struct TrackTrainingOptions {
  TrackConfig config;
  std::filesystem::path drives;  ///< The folder that keeps the simulated drives' tracks.
  std::filesystem::path out;
  std::optional<std::filesystem::path> init;
  Device device;
  int threads = 1;
  RunControl control;
};

TrainSummary TrainTrackRefiner(TrackTrainingOptions options, Reporter& reporter);

}  // namespace frustum
