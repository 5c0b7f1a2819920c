#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/settings.hpp"

namespace frustum {

struct Preset {
  std::string_view name;
  std::string_view text;
};

/// A model's presets, which are compiled in so that the programs work from anywhere. A config
/// builds on the one that its `preset` key names, or else on `default`.
struct PresetFamily {
  std::span<const Preset> presets;
  int version = 0;

  std::vector<std::string> Names() const;
  std::string TextOf(const std::string& preset_or_file) const;
  /// Assigns what `text` builds on, calls `migrate` if the text states a version, and then assigns
  /// the text and the `KEY=VALUE` assignments.
  void Apply(std::string_view text, const std::string& origin,
             std::span<const std::string> assignments, const Settings& settings,
             const std::function<void(int)>& migrate = {}) const;
};

}  // namespace frustum
