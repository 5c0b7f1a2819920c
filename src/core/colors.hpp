#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace frustum {

using Rgb = std::array<std::uint8_t, 3>;

inline constexpr Rgb kBackgroundColor{128, 128, 128};

/// The colour of a scene's instance, counted from 0: light, and a golden angle of hue from the
/// last.
inline Rgb InstanceColor(std::size_t index) {
  Rgb color{};
  for (int k = 0; k < 3; ++k) {
    color[k] = static_cast<std::uint8_t>(
        160 + 95 * std::cos(2.39996 * static_cast<double>(index) - 2.0944 * k));
  }
  return color;
}

}  // namespace frustum
