#include "train/training/pointnet/frustum_config.hpp"

#include <algorithm>
#include <array>

#include "core/options.hpp"
#include "train/training/preset_family.hpp"

namespace frustum {
namespace {

constexpr auto kPresets = std::to_array<Preset>({
#include "training/presets.inc"
});
constexpr PresetFamily kFamily{kPresets, /*version=*/3};

Settings Bind(FrustumConfig& config) {
  AugmentOptions& augment = config.augment;
  Settings settings = config.model.Bind();
  std::ranges::copy(config.train.Bind(), std::back_inserter(settings));
  settings.insert(settings.end(), {{"train.points", &config.points},
                                   {"train.mask_points", &config.mask_points},
                                   {"loss.class_weights", &config.loss.class_weights},
                                   {"loss.ignore_band", &config.ignore_band},
                                   {"loss.hard_threshold", &config.loss.hard_threshold},
                                   {"loss.hard_min_kept", &config.loss.hard_min_kept},
                                   {"augment.box_shift", &augment.box_shift},
                                   {"augment.box_scale", &augment.box_scale},
                                   {"augment.mirror", &augment.mirror},
                                   {"augment.depth_shift", &augment.depth_shift},
                                   {"augment.side_shift", &augment.side_shift},
                                   {"augment.turn", &augment.turn},
                                   {"augment.scale", &augment.scale},
                                   {"augment.gain", &augment.gain},
                                   {"augment.drop_color", &augment.drop_color},
                                   {"augment.drop_intensity", &augment.drop_intensity},
                                   {"augment.box_taper", &augment.box_taper},
                                   {"augment.drop_beams", &augment.drop_beams},
                                   {"augment.wrong_class", &augment.wrong_class},
                                   {"augment.drop_class", &augment.drop_class}});
  return settings;
}

// A file of version 1 must not inherit what its writer could not switch off.
void RevertToVersion1(FrustumConfig& config) {
  config.model.margin = 0;
  config.model.refine_passes = 0;
  config.train.optimizer = "adamw";
  config.train.average = 0;
  config.augment.box_taper = 0;
  config.augment.drop_beams = 0;
}

}  // namespace

void FrustumConfig::Check() const {
  model.Check();
  train.Check();
  RequireOption(train.batch > 1 || !model.batch_norm, "train.batch", train.batch,
                "at least 2 with batch norm");
  RequireInRange("train.points", points, 1, 65'536);
  RequireInRange("train.mask_points", mask_points, 1, 65'536);
  RequireInRange("train.batch times train.points",
                 std::int64_t{train.batch} * std::max(points, mask_points), 1, 1 << 24);
  augment.Check();
  loss.Check();
  RequireInRange("loss.ignore_band", ignore_band, 0, 10);
}

std::vector<std::string> PresetNames() { return kFamily.Names(); }

FrustumConfig LoadConfig(const std::string& preset_or_file,
                         std::span<const std::string> assignments) {
  return ParseConfig(kFamily.TextOf(preset_or_file), preset_or_file, assignments);
}

FrustumConfig ParseConfig(std::string_view text, const std::string& origin,
                          std::span<const std::string> assignments) {
  FrustumConfig config;
  kFamily.Apply(text, origin, assignments, Bind(config), [&](int version) {
    if (version == 1) RevertToVersion1(config);
  });
  config.Check();
  return config;
}

std::string FormatConfig(FrustumConfig config) { return FormatToml(kFamily.version, Bind(config)); }

}  // namespace frustum
