#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/models/rcnn/mask_spec.hpp"
#include "train/training/train_options.hpp"

namespace frustum {

/// Everything that a config file of `train_mask_rcnn` sets. data/mask_presets/default.toml
/// describes it, and the functions are like those of FrustumConfig.
struct MaskConfig {
  MaskSettings model;
  MaskSampling sampling;
  TrainOptions train;
  double mirror = 0;
  double shrink = 0;

  void Check() const;
};

std::vector<std::string> MaskPresetNames();
MaskConfig LoadMaskConfig(const std::string& preset_or_file,
                          std::span<const std::string> assignments);
MaskConfig ParseMaskConfig(std::string_view text, const std::string& origin,
                           std::span<const std::string> assignments);
std::string FormatConfig(MaskConfig config);

}  // namespace frustum
