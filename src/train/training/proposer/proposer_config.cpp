#include "train/training/proposer/proposer_config.hpp"

#include <algorithm>
#include <array>

#include "core/options.hpp"
#include "train/training/preset_family.hpp"

namespace frustum {
namespace {

constexpr auto kProposerPresets = std::to_array<Preset>({
#include "training/proposer_presets.inc"
});
constexpr PresetFamily kProposerFamily{kProposerPresets, /*version=*/1};

Settings Bind(ProposerConfig& config) {
  Settings settings{{"model.widths", &config.widths}};
  std::ranges::copy(config.train.Bind(), std::back_inserter(settings));
  settings.insert(settings.end(), {{"augment.sector", &config.augment.sector},
                                   {"augment.scale", &config.augment.scale},
                                   {"augment.thin", &config.augment.thin}});
  return settings;
}

}  // namespace

ProposerConfig LoadProposerConfig(const std::string& preset_or_file,
                                  std::span<const std::string> assignments) {
  return ParseProposerConfig(kProposerFamily.TextOf(preset_or_file), preset_or_file, assignments);
}

ProposerConfig ParseProposerConfig(std::string_view text, const std::string& origin,
                                   std::span<const std::string> assignments) {
  ProposerConfig config;
  kProposerFamily.Apply(text, origin, assignments, Bind(config));
  config.train.Check();
  RequireInRange("train.batch", config.train.batch, 1, 4096);
  RequireInRange("augment.sector", config.augment.sector, 10, 360);
  RequireInRange("augment.scale", config.augment.scale, 0, 0.5);
  RequireInRange("augment.thin", config.augment.thin, 0, 1);
  return config;
}

std::string FormatConfig(ProposerConfig config) {
  return FormatToml(kProposerFamily.version, Bind(config));
}

}  // namespace frustum
