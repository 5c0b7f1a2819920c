#pragma once

#include <string>
#include <string_view>

#include "core/colors.hpp"
#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"

// Drawing on pixels. What lies outside the picture is left out.

namespace frustum {

/// As CSS has it: #rrggbb.
std::string HexColor(const Rgb& color);

/// A dark picture.
Image BlankImage(int width, int height);

/// The part `window` of `source` at another size, and a little darker, so that marks stand out.
/// It is blank where `source` ends.
Image Backdrop(const Image& source, const Box2d& window, int width, int height);

/// `cover` is how much of the pixels' own colour it hides.
void Fill(Image& image, int left, int top, int right, int bottom, const Rgb& color,
          float cover = 1);

/// The edges of a box, on its inside.
void DrawFrame(Image& image, const Box2d& box, int thickness, const Rgb& color);

/// Black capitals and digits on `paper`. Each takes 4 by 7 dots of `dot` pixels.
void DrawText(Image& image, int left, int top, int dot, std::string_view text, const Rgb& paper);

/// A square of `side` pixels around a place, which may be anywhere.
void DrawDot(Image& image, const Eigen::Vector2d& place, int side, const Rgb& color);

/// The picture as a JPEG within the page, under SVG elements whose units are its pixels. Several in
/// a row of the class `views` get the same height.
std::string FormatView(const Image& image, std::string_view svg, std::string_view style,
                       std::string_view description);

}  // namespace frustum
