#include "formats/image/image_file.hpp"

#include <array>
#include <memory>

#include <fmt/format.h>
#include <libexif/exif-data.h>

#include "formats/image/codecs.hpp"
#include "frustum/error.hpp"

namespace frustum {
namespace {

constexpr std::size_t kMaxImageBytes = std::size_t{1} << 30;

// Deflate packs 1,032 bytes into one at best, and a byte holds 8 pixels. JPEG does less.
constexpr std::size_t kMostPixelsPerByte = 8 * 1032;

bool IsPng(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

template <typename Step>
void InImageFile(const std::filesystem::path& path, const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    throw InputError(path, error.what());
  }
}

}  // namespace

ImageFile::ImageFile(std::filesystem::path path)
    : path_(std::move(path)), bytes_(ReadFile(path_, kMaxImageBytes)) {
  InImageFile(path_, [&] {
    if (!IsPng(bytes_) && !bytes_.starts_with("\xFF\xD8")) {
      throw Error("is neither a PNG nor a JPEG image");
    }
    size_ = IsPng(bytes_) ? ReadPngHeader(bytes_) : ReadJpegHeader(bytes_);
    if (Pixels() > kMaxImagePixels) {
      throw Error(fmt::format("{} x {} pixels are over the limit of {}", Width(), Height(),
                              kMaxImagePixels));
    }
    if (Pixels() > bytes_.size() * kMostPixelsPerByte) {
      throw Error(
          fmt::format("is truncated: it is too small for {} x {} pixels", Width(), Height()));
    }
  });
}

int ImageFile::QuarterTurns() const {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(bytes_.data()),
                              static_cast<unsigned>(bytes_.size())),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 0;
  // Some orientations also mirror the image, which no detector minds.
  constexpr std::array kTurns{0, 0, 0, 2, 2, 1, 1, 3, 3};
  const std::size_t orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation < kTurns.size() ? kTurns.at(orientation) : 0;
}

Image ImageFile::Decode() const {
  Image image{Width(), Height(), std::vector<std::uint8_t>(3 * Pixels())};
  InImageFile(path_, [&] {
    if (!IsPng(bytes_)) {
      DecodeJpeg(bytes_, image);
    } else if (!DecodePlainPng(bytes_, image)) {
      DecodePng(bytes_, image);
    }
  });
  return image;
}

std::vector<std::uint16_t> ImageFile::DecodeGrey16() const {
  Image image{Width(), Height(), std::vector<std::uint8_t>(3 * Pixels())};
  InImageFile(path_, [&] { DecodePng(bytes_, image, /*as_grey16=*/true); });
  std::vector<std::uint16_t> values;
  values.reserve(Pixels());
  for (int y = 0; y < Height(); ++y) {
    const std::uint8_t* row = RowOf(image, y);
    for (int x = 0; x < Width(); ++x, row += 2) {
      values.push_back(static_cast<std::uint16_t>(row[0] << 8 | row[1]));
    }
  }
  return values;
}

}  // namespace frustum
