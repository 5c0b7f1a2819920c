#pragma once

#include <string>
#include <string_view>

#include "core/colors.hpp"
#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// As CSS has it: #rrggbb.
std::string HexColor(const Rgb& color);

/// A dark picture.
Image BlankImage(int width, int height);

/// The part `window` of `source` at another size, and a little darker, so that marks stand out.
/// It is blank where `source` ends.
Image Backdrop(const Image& source, const Box2d& window, int width, int height);

/// A square of `side` pixels around a place, which may be anywhere.
void DrawDot(Image& image, const Eigen::Vector2d& place, int side, const Rgb& color);

/// The picture as a JPEG within the page, under SVG elements whose units are its pixels. Several in
/// a row of the class `views` get the same height.
std::string FormatView(const Image& image, std::string_view svg, std::string_view style,
                       std::string_view description);

}  // namespace frustum
