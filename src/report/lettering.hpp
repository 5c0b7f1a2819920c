#pragma once

#include <array>
#include <string_view>

#include "frustum/frame.hpp"

// Rectangles and short texts on pictures. What lies outside the picture is left out.

namespace frustum {

/// Red, green and blue, from 0 to 255.
using Ink = std::array<float, 3>;

/// `cover` is how much of the pixels' own colour it hides.
void Fill(Image& image, int left, int top, int right, int bottom, const Ink& color,
          float cover = 1);

/// Black capitals and digits on `paper`. Each takes 4 by 7 dots of `dot` pixels.
void DrawText(Image& image, int left, int top, int dot, std::string_view text, const Ink& paper);

}  // namespace frustum
