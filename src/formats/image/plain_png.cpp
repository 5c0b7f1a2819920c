#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "formats/image/codecs.hpp"

// Most of a PNG's time goes into inflating it. ISA-L does that faster than zlib-ng and libdeflate.
// libpng can use none of the three.

namespace frustum {
namespace {

enum PngFilter : std::uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

std::uint32_t BigEndianAt(std::string_view bytes, std::size_t at) {
  std::uint32_t value = 0;
  for (const unsigned char byte : bytes.substr(at, 4)) value = value << 8U | byte;
  return value;
}

// The zlib stream of the pixels. Unset unless every chunk up to the last is there and sound.
std::optional<std::string> JoinPixelChunks(std::string_view bytes) {
  constexpr std::size_t kSignature = 8;
  constexpr std::size_t kFraming = 12;  // The length, the type and the checksum.
  std::string stream;
  stream.reserve(bytes.size());
  for (bytes.remove_prefix(kSignature); bytes.size() >= kFraming;) {
    const std::size_t length = BigEndianAt(bytes, 0);
    if (length > bytes.size() - kFraming) break;
    const auto* checked = reinterpret_cast<const unsigned char*>(&bytes[4]);
    if (crc32_gzip_refl(0, checked, length + 4) != BigEndianAt(bytes, 8 + length)) break;
    if (bytes.substr(4, 4) == "IEND") return stream;
    if (bytes.substr(4, 4) == "IDAT") stream += bytes.substr(8, length);
    bytes.remove_prefix(kFraming + length);
  }
  return std::nullopt;
}

// Returns whether the stream fills `out` and ends there, with the right checksum.
bool Inflate(std::string& stream, std::span<std::uint8_t> out) {
  // zlib's header: deflate, with no dictionary.
  if (stream.size() < 2 || (stream[0] & 0x0F) != 8 || (stream[1] & 0x20) != 0) return false;
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());

  state->crc_flag = ISAL_ZLIB_NO_HDR_VER;
  state->next_in = reinterpret_cast<std::uint8_t*>(stream.data() + 2);
  state->avail_in = static_cast<std::uint32_t>(stream.size() - 2);
  state->next_out = out.data();
  state->avail_out = static_cast<std::uint32_t>(out.size());
  return isal_inflate(state.get()) == ISAL_DECOMP_OK && state->avail_out == 0 &&
         state->block_state == ISAL_BLOCK_FINISH;
}

// Adds to each byte what `predict` makes of those to its left, above it, and above to its left.
template <typename Predict>
void AddPredictions(const std::uint8_t* in, const std::uint8_t* above, std::size_t width,
                    std::uint8_t* out, const Predict& predict) {
  std::array<int, 3> left{};
  std::array<int, 3> corner{};
  for (std::size_t at = 0; at < 3 * width; at += 3) {
    for (std::size_t c = 0; c < 3; ++c) {
      const int up = above[at + c];
      left[c] = (in[at + c] + predict(left[c], up, corner[c])) & 0xFF;
      corner[c] = up;
      out[at + c] = static_cast<std::uint8_t>(left[c]);
    }
  }
}

// `line` starts with its filter's number. Returns false for an unknown one.
bool Unfilter(const std::uint8_t* line, const std::uint8_t* above, std::size_t width,
              std::uint8_t* out) {
  const auto add = [&](const auto& predict) {
    AddPredictions(line + 1, above, width, out, predict);
    return true;
  };
  switch (line[0]) {
    case kNone:
      return add([](int, int, int) { return 0; });
    case kSub:
      return add([](int left, int, int) { return left; });
    case kUp:
      return add([](int, int up, int) { return up; });
    case kAverage:
      return add([](int left, int up, int) { return (left + up) / 2; });
    case kPaeth:
      return add([](int left, int up, int corner) {
        const int from_left = std::abs(up - corner);
        const int from_up = std::abs(left - corner);
        const int nearer = from_left <= from_up ? left : up;
        return std::min(from_left, from_up) <= std::abs(left + up - 2 * corner) ? nearer : corner;
      });
    default:
      return false;
  }
}

}  // namespace

bool DecodePlainPng(std::string_view bytes, Image& image) {
  // The header's bit depth, colour type, compression, filtering and interlacing.
  if (bytes.substr(12, 4) != "IHDR" ||
      bytes.substr(24, 5) != std::string_view("\x08\x02\0\0\0", 5)) {
    return false;
  }
  std::optional<std::string> stream = JoinPixelChunks(bytes);
  const std::size_t line_bytes = 1 + std::size_t{3} * image.width;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would first be filled with zeros.
  const auto lines = std::make_unique_for_overwrite<std::uint8_t[]>(line_bytes * image.height);
  if (!stream || !Inflate(*stream, {lines.get(), line_bytes * image.height})) return false;

  int row = 0;
  const std::vector<std::uint8_t> black(line_bytes);
  for (const std::uint8_t* above = black.data(); row < image.height; above = RowOf(image, row++)) {
    if (!Unfilter(&lines[row * line_bytes], above, image.width, RowOf(image, row))) return false;
  }
  return true;
}

}  // namespace frustum
