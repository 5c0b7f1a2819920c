#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "train/runtime/checkpoint_files.hpp"
#include "train/training/train_progress.hpp"

// What a checkpoint holds, whatever the model. This header is free of LibTorch.

namespace frustum {

/// What a run trains, how, and on what.
struct RunIdentity {
  std::map<std::string, std::string> model;  ///< The metadata of the model that it began with.
  std::string config;                        ///< TOML, as FormatToml() writes it.
  std::string data;                          ///< A fingerprint.
};

struct Checkpoint {
  RunIdentity identity;
  TrainProgress progress;
  std::map<std::string, StoredTensor> tensors;
  std::filesystem::path origin;  ///< Where it was read from.

  /// Throws unless a run of `config` can go on from here, and says which values change. The keys of
  /// the model, the seed, the batch and the optimiser cannot.
  void CheckConfig(const std::string& config, Reporter& reporter) const;
};

std::optional<Checkpoint> ReadCheckpoint(CheckpointFiles& files, Reporter& reporter);
void WriteCheckpoint(CheckpointFiles& files, Checkpoint checkpoint);

}  // namespace frustum
