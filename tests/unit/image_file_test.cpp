#include "formats/image/image_file.hpp"

#include <zlib.h>

#include "core/random.hpp"
#include "formats/image/codecs.hpp"
#include "property.hpp"
#include "support.hpp"

namespace frustum {
namespace {

std::string BigEndian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string PngChunk(const std::string& type, const std::string& data) {
  const std::string checked = type + data;
  return BigEndian(data.size()) + checked +
         BigEndian(crc32_z(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size()));
}

// Any bytes are valid lines, if each starts with a filter's number.
std::string DrawPngStream(int width, int height, Random& random) {
  std::vector<Bytef> lines(height * (1 + std::size_t{3} * width));
  const std::size_t spread = random.Chance(0.5) ? 3 : 256;
  for (Bytef& byte : lines) byte = static_cast<Bytef>(random.Index(spread));
  for (std::size_t at = 0; at < lines.size(); at += 1 + 3 * width) {
    lines[at] = static_cast<Bytef>(random.Index(5));
  }
  uLongf size = compressBound(lines.size());
  std::string stream(size, '\0');
  compress2(reinterpret_cast<Bytef*>(stream.data()), &size, lines.data(), lines.size(),
            static_cast<int>(random.Index(10)));
  return stream.substr(0, size);
}

std::string WrapPng(int width, int height, const std::string& stream, std::size_t chunk_bytes) {
  std::string file = "\x89PNG\r\n\x1A\n" + PngChunk("IHDR", BigEndian(width) + BigEndian(height) +
                                                                std::string("\x08\x02\0\0\0", 5));
  for (std::size_t at = 0; at < stream.size(); at += chunk_bytes) {
    file += PngChunk("IDAT", stream.substr(at, chunk_bytes));
  }
  return file + PngChunk("IEND", "");
}

RC_GTEST_PROP(PlainPng, GivesLibpngsPixels, (std::uint64_t seed)) {
  Random random({seed});
  const int width = 1 + static_cast<int>(random.Index(300));
  const int height = 1 + static_cast<int>(random.Index(150));
  const std::string file =
      WrapPng(width, height, DrawPngStream(width, height, random), 1 + random.Index(9000));
  Image expected{width, height, std::vector<std::uint8_t>(std::size_t{3} * width * height)};
  Image actual = expected;
  DecodePng(file, expected);
  RC_ASSERT(DecodePlainPng(file, actual));
  RC_ASSERT(actual.rgb == expected.rgb);
}

TEST(PlainPng, IsRefusedForADamagedChunk) {
  Random random({1});
  const TempFolder folder;
  std::string file = WrapPng(99, 99, DrawPngStream(99, 99, random), 1000);
  ++file[file.size() - 30];
  EXPECT_THAT([&] { ImageFile(folder.Write("a.png", file)).Decode(); }, Fails("bad PNG"));
}

TEST(PlainPng, IsRefusedForAWrongChecksumOfItsPixels) {
  Random random({1});
  const TempFolder folder;
  std::string stream = DrawPngStream(99, 99, random);
  ++stream.back();
  EXPECT_THAT([&] { ReadImage(folder.Write("a.png", WrapPng(99, 99, stream, 1 << 20))); },
              Fails("bad PNG"));
}

TEST(Jpeg, NoticesAHole) {
  const TempFolder folder;
  Random random({1});
  Image noise{61, 203, std::vector<std::uint8_t>(std::size_t{3} * 61 * 203)};
  for (std::uint8_t& value : noise.rgb) value = static_cast<std::uint8_t>(random.Index(256));
  std::string bytes = EncodeJpeg(noise, 90);
  const ImageFile sound(folder.Write("a.jpg", bytes));
  const ImageFile holed(folder.Write("b.jpg", bytes.erase(2000, 4000)));
  EXPECT_EQ(sound.Decode().rgb.size(), noise.rgb.size());
  EXPECT_THAT([&] { holed.Decode(); }, Fails("bad JPEG"));
}

// The chunks' checksums are put right, so that the damage reaches the inflater.
TEST(PlainPng, SurvivesDamageBehindItsChecksums) {
  const TempFolder folder;
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random({seed});
    std::string stream = DrawPngStream(20, 20, random);
    stream[random.Index(stream.size())] = static_cast<char>(random.Index(256));
    if (random.Chance(0.2)) stream.resize(random.Index(stream.size()));
    try {
      ImageFile(folder.Write("a.png", WrapPng(20, 20, stream, 500))).Decode();
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 40);
}

}  // namespace
}  // namespace frustum
