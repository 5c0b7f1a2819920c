#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/training/train_options.hpp"

namespace frustum {

struct ScanAugment {
  double sector = 360;  ///< In degrees.
  double scale = 0;
  double thin = 0;
};

/// Everything that a config file of the proposer sets. data/proposer_presets/default.toml describes
/// it, and the functions are like those of FrustumConfig.
struct ProposerConfig {
  std::vector<int> widths;
  TrainOptions train;
  ScanAugment augment;
};

ProposerConfig LoadProposerConfig(const std::string& preset_or_file,
                                  std::span<const std::string> assignments);
ProposerConfig ParseProposerConfig(std::string_view text, const std::string& origin,
                                   std::span<const std::string> assignments);
std::string FormatConfig(ProposerConfig config);

}  // namespace frustum
