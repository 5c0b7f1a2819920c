#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "frustum/frame.hpp"
#include "io/files.hpp"

namespace frustum {

inline const Extensions kImageExtensions{".png", ".jpg", ".jpeg"};
inline constexpr std::size_t kMaxImagePixels = 100'000'000;

/// A PNG or JPEG file, told apart by content, whose size is known before its pixels are decoded.
class ImageFile {
 public:
  explicit ImageFile(std::filesystem::path path);

  const std::filesystem::path& Path() const { return path_; }
  int Width() const { return size_.width; }
  int Height() const { return size_.height; }

  /// The clockwise quarter turns, 0 to 3, that a JPEG's EXIF orientation says it needs.
  int QuarterTurns() const;

  /// The pixels as they are stored: gamma, transparency and EXIF rotation are ignored.
  Image Decode() const;
  /// The stored values of a 16-bit grey PNG, row by row.
  std::vector<std::uint16_t> DecodeGrey16() const;

 private:
  std::size_t Pixels() const { return static_cast<std::size_t>(Width()) * Height(); }

  std::filesystem::path path_;
  std::string bytes_;
  Image size_;  // With no pixels.
};

inline Image ReadImage(const std::filesystem::path& path) { return ImageFile(path).Decode(); }

void WritePng(const std::filesystem::path& path, const Image& image);

/// The bytes of a JPEG file, at a quality of 1 to 100. Colour keeps the full resolution, so that
/// small dots keep theirs.
std::string EncodeJpeg(const Image& image, int quality);

}  // namespace frustum
