#include "propose/onnx/opencv_resize.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace frustum {
namespace {

// The two source pixels that a pixel reads, and their weights in 2048ths.
struct FixedTap {
  std::ptrdiff_t first;
  std::ptrdiff_t second;
  int first_weight;
  int second_weight;
};

FixedTap FixedTapAt(int index, int from_size, int to_size) {
  const double step = 1 / (static_cast<double>(to_size) / from_size);
  const auto source = static_cast<float>((index + 0.5) * step - 0.5);
  const auto first = static_cast<int>(std::floor(source));
  const float share = source - static_cast<float>(first);
  return {std::clamp(first, 0, from_size - 1), std::clamp(first + 1, 0, from_size - 1),
          static_cast<int>(std::lrint((1 - share) * 2048)),
          static_cast<int>(std::lrint(share * 2048))};
}

}  // namespace

Image ResizeLikeOpenCv(const Image& image, int width, int height) {
  std::vector<FixedTap> columns(width);
  for (int x = 0; x < width; ++x) columns[x] = FixedTapAt(x, image.width, width);
  Image resized{width, height, std::vector<std::uint8_t>(std::size_t{3} * width * height)};
  std::uint8_t* out = resized.rgb.data();
  for (int y = 0; y < height; ++y) {
    const FixedTap row = FixedTapAt(y, image.height, height);
    for (const FixedTap& column : columns) {
      for (int k = 0; k < 3; ++k) {
        // OpenCV drops the low bits at each of these steps.
        const auto quarters = [&](std::ptrdiff_t source_row, int weight) {
          const std::uint8_t* in = &image.rgb[3 * source_row * image.width + k];
          const int mixed = in[3 * column.first] * column.first_weight +
                            in[3 * column.second] * column.second_weight;
          return (weight * (mixed >> 4)) >> 16;
        };
        const int sum =
            quarters(row.first, row.first_weight) + quarters(row.second, row.second_weight);
        *out++ = static_cast<std::uint8_t>((sum + 2) >> 2);
      }
    }
  }
  return resized;
}

}  // namespace frustum
