#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model_spec.hpp"
#include "train/models/pointnet/loss_options.hpp"
#include "train/samples/augment.hpp"
#include "train/training/train_options.hpp"

namespace frustum {

/// Everything that a config file of `train_frustum` sets. data/presets/default.toml describes it.
struct FrustumConfig {
  Architecture model;
  TrainOptions train;
  int points = 0;       ///< Drawn from each frustum.
  int mask_points = 0;  ///< Of those in the mask, for the box networks.
  AugmentOptions augment;
  PointLossOptions loss;
  double ignore_band = 0;  ///< As in BatchOptions.

  void Check() const;
};

std::vector<std::string> PresetNames();

/// A preset by name, or a TOML file, with `KEY=VALUE` assignments on top. Whatever a file leaves
/// out comes from the preset that its `preset` key names, or else from `default`.
FrustumConfig LoadConfig(const std::string& preset_or_file,
                         std::span<const std::string> assignments);

/// The same for the text of a file.
FrustumConfig ParseConfig(std::string_view text, const std::string& origin,
                          std::span<const std::string> assignments);

/// Every value, as a file that LoadConfig() reads back exactly.
std::string FormatConfig(FrustumConfig config);

}  // namespace frustum
