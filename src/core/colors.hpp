#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "frustum/object.hpp"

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

/// The colour of a frame's object at this place. A tracked object has its track's in every frame.
inline Rgb ObjectColor(const FrameObjects& found, std::size_t index) {
  const std::optional<int>& track = found.objects[index].track;
  return InstanceColor(track ? *track : index);
}

}  // namespace frustum
