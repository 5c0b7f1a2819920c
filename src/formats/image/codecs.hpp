#pragma once

#include <string_view>

#include "frustum/frame.hpp"

// The decoders behind ImageFile. They throw an Error that names no file. Each Decode function fills
// an image that has room for all pixels.

namespace frustum {

/// These give an image with a size and no pixels.
Image ReadPngHeader(std::string_view bytes);
Image ReadJpegHeader(std::string_view bytes);

/// With `as_grey16`, each of the image's rows starts with two bytes a pixel, the high one first.
void DecodePng(std::string_view bytes, Image& image, bool as_grey16 = false);
/// Several times faster, for what cameras' drivers write: 8-bit RGB that is not interlaced. Returns
/// false for any other PNG, and for a damaged one.
bool DecodePlainPng(std::string_view bytes, Image& image);
void DecodeJpeg(std::string_view bytes, Image& image);

inline std::uint8_t* RowOf(Image& image, std::size_t row) {
  return &image.rgb[3 * row * image.width];
}

}  // namespace frustum
