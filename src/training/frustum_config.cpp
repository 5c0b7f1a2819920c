#include "training/frustum_config.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/options.hpp"

namespace frustum {
namespace {

constexpr int kConfigVersion = 2;
constexpr std::string_view kDefaultPreset = "default";

struct Preset {
  std::string_view name;
  std::string_view text;
};

// The files of data/presets, compiled in so that the programs work from anywhere.
constexpr auto kPresets = std::to_array<Preset>({
#include "training/presets.inc"
});

Settings Bind(FrustumConfig& config) {
  TrainOptions& train = config.train;
  AugmentOptions& augment = config.augment;
  Settings settings = config.model.Bind();
  settings.insert(settings.end(), {{"train.steps", &train.steps},
                                   {"train.batch", &train.batch},
                                   {"train.points", &config.points},
                                   {"train.mask_points", &config.mask_points},
                                   {"train.seed", &train.seed},
                                   {"train.learning_rate", &train.learning_rate},
                                   {"train.weight_decay", &train.weight_decay},
                                   {"train.warmup_steps", &train.warmup_steps},
                                   {"train.schedule", &train.schedule},
                                   {"train.halve_every", &train.halve_every},
                                   {"train.validate_every", &train.validate_every},
                                   {"train.log_every", &train.log_every},
                                   {"train.optimizer", &train.optimizer},
                                   {"train.average", &train.average},
                                   {"train.checkpoint_every", &train.checkpoint_every},
                                   {"train.checkpoint_minutes", &train.checkpoint_minutes},
                                   {"train.max_skipped", &train.max_skipped},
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
                                   {"augment.drop_beams", &augment.drop_beams}});
  return settings;
}

const Preset* FindPreset(std::string_view name) {
  const auto* found = std::ranges::find(kPresets, name, &Preset::name);
  return found == kPresets.end() ? nullptr : found;
}

// What a text says that it builds on.
struct Base {
  std::string preset{kDefaultPreset};
  std::optional<int> version;
};

Base Apply(std::string_view text, const std::string& origin, FrustumConfig& config) {
  Base base;
  Settings settings = Bind(config);
  settings.push_back({"preset", &base.preset});
  base.version = ApplyToml(text, origin, kConfigVersion, settings);
  return base;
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

// Applies a preset on top of those that it builds on.
void ApplyPreset(const std::string& name, FrustumConfig& config) {
  const std::string_view text = FindPreset(name)->text;
  if (name != kDefaultPreset) ApplyPreset(Apply(text, name, config).preset, config);
  Apply(text, name, config);
}

FrustumConfig Resolve(std::string_view text, const std::string& origin) {
  FrustumConfig config;
  const auto [base, version] = Apply(text, origin, config);
  if (FindPreset(base) == nullptr) {
    throw InputError(origin, fmt::format("preset is '{}', but must be one of {}", base,
                                         fmt::join(PresetNames(), ", ")));
  }
  ApplyPreset(base, config);
  if (version == 1) RevertToVersion1(config);
  Apply(text, origin, config);
  return config;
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

std::vector<std::string> PresetNames() {
  std::vector<std::string> names(kPresets.size());
  std::ranges::transform(kPresets, names.begin(), &Preset::name);
  return names;
}

FrustumConfig LoadConfig(const std::string& preset_or_file,
                         std::span<const std::string> assignments) {
  const Preset* preset = FindPreset(preset_or_file);
  RequireOption(preset != nullptr || std::filesystem::exists(preset_or_file), "--config",
                preset_or_file,
                fmt::format("a file, or one of {}", fmt::join(PresetNames(), ", ")));
  return ParseConfig(
      preset != nullptr ? std::string(preset->text) : ReadSettingsText(preset_or_file),
      preset_or_file, assignments);
}

FrustumConfig ParseConfig(std::string_view text, const std::string& origin,
                          std::span<const std::string> assignments) {
  FrustumConfig config = Resolve(text, origin);
  for (const std::string& assignment : assignments) ApplyAssignment(assignment, Bind(config));
  config.Check();
  return config;
}

std::string FormatConfig(FrustumConfig config) { return FormatToml(kConfigVersion, Bind(config)); }

}  // namespace frustum
