#include "train/training/preset_family.hpp"

#include <algorithm>

#include "core/options.hpp"

namespace frustum {

std::vector<std::string> PresetFamily::Names() const {
  std::vector<std::string> names(presets.size());
  std::ranges::transform(presets, names.begin(), &Preset::name);
  return names;
}

std::string PresetFamily::TextOf(const std::string& preset_or_file) const {
  const auto preset = std::ranges::find(presets, preset_or_file, &Preset::name);
  if (preset != presets.end()) return std::string(preset->text);
  RequireOption(std::filesystem::exists(preset_or_file), "--config", preset_or_file,
                fmt::format("a file, or one of {}", fmt::join(Names(), ", ")));
  return ReadSettingsText(preset_or_file);
}

void PresetFamily::Apply(std::string_view text, const std::string& origin,
                         std::span<const std::string> assignments, const Settings& settings,
                         const std::function<void(int)>& migrate) const {
  std::string base = "default";
  Settings with_base = settings;
  with_base.push_back({"preset", &base});
  const std::optional<int> stated = ApplyToml(text, origin, version, with_base);
  const auto preset = std::ranges::find(presets, base, &Preset::name);
  if (preset == presets.end()) {
    throw InputError(origin, fmt::format("preset is '{}', but must be one of {}", base,
                                         fmt::join(Names(), ", ")));
  }
  if (preset->text != text) Apply(preset->text, base, {}, settings);
  if (stated && migrate) migrate(*stated);
  ApplyToml(text, origin, version, with_base);
  for (const std::string& assignment : assignments) ApplyAssignment(assignment, settings);
}

}  // namespace frustum
