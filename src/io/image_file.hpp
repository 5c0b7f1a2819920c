#pragma once

#include <cstddef>
#include <filesystem>

#include "frustum/scene.hpp"

namespace frustum {

inline constexpr std::size_t kMaxImagePixels = 100'000'000;

/// Reads a PNG or JPEG file, told apart by content, as its pixels are stored: gamma, transparency
/// and EXIF rotation are ignored, since the calibration describes the stored pixels.
Image ReadImage(const std::filesystem::path& path);

void WritePng(const std::filesystem::path& path, const Image& image);

}  // namespace frustum
