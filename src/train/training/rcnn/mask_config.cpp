#include "train/training/rcnn/mask_config.hpp"

#include <algorithm>
#include <array>

#include "core/options.hpp"
#include "train/training/preset_family.hpp"

namespace frustum {
namespace {

constexpr auto kMaskPresets = std::to_array<Preset>({
#include "training/mask_presets.inc"
});
constexpr PresetFamily kMaskFamily{kMaskPresets, /*version=*/1};

Settings Bind(MaskConfig& config) {
  Settings settings = config.model.Bind();
  std::ranges::copy(config.sampling.Bind(), std::back_inserter(settings));
  std::ranges::copy(config.train.Bind(), std::back_inserter(settings));
  settings.insert(settings.end(),
                  {{"augment.mirror", &config.mirror}, {"augment.shrink", &config.shrink}});
  return settings;
}

}  // namespace

void MaskConfig::Check() const {
  model.Check();
  sampling.Check();
  train.Check();
  RequireInRange("train.batch", train.batch, 1, 4096);
  RequireInRange("augment.mirror", mirror, 0, 1);
  RequireInRange("augment.shrink", shrink, 0, 0.9);
}

std::vector<std::string> MaskPresetNames() { return kMaskFamily.Names(); }

MaskConfig LoadMaskConfig(const std::string& preset_or_file,
                          std::span<const std::string> assignments) {
  return ParseMaskConfig(kMaskFamily.TextOf(preset_or_file), preset_or_file, assignments);
}

MaskConfig ParseMaskConfig(std::string_view text, const std::string& origin,
                           std::span<const std::string> assignments) {
  MaskConfig config;
  kMaskFamily.Apply(text, origin, assignments, Bind(config));
  config.Check();
  return config;
}

std::string FormatConfig(MaskConfig config) {
  return FormatToml(kMaskFamily.version, Bind(config));
}

}  // namespace frustum
