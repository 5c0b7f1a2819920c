#include "geometry/scaled_image.hpp"

#include <algorithm>
#include <array>

namespace frustum {

Tap BilinearTap(int index, int from_size, int to_size) {
  const float step = static_cast<float>(from_size) / static_cast<float>(to_size);
  const float source = std::max(step * (static_cast<float>(index) + 0.5F) - 0.5F, 0.0F);
  const int first = std::min(static_cast<int>(source), from_size - 1);
  return {first, std::min(first + 1, from_size - 1), source - static_cast<float>(first)};
}

ScaledImage ScaleImage(const Image& image, int min_size, int max_size, bool mirror) {
  constexpr std::array kMean{0.485F, 0.456F, 0.406F};
  constexpr std::array kDeviation{0.229F, 0.224F, 0.225F};
  const auto [shorter, longer] = std::minmax(image.width, image.height);
  const double scale =
      std::min(static_cast<double>(min_size) / shorter, static_cast<double>(max_size) / longer);
  ScaledImage scaled{std::max(static_cast<int>(image.width * scale), 1),
                     std::max(static_cast<int>(image.height * scale), 1)};
  scaled.scale_x = static_cast<double>(scaled.width) / image.width;
  scaled.scale_y = static_cast<double>(scaled.height) / image.height;
  scaled.values.resize(std::size_t{3} * scaled.width * scaled.height);

  std::vector<Tap> columns(scaled.width);
  for (int x = 0; x < scaled.width; ++x) {
    columns[mirror ? scaled.width - 1 - x : x] = BilinearTap(x, image.width, scaled.width);
  }
  const auto mix = [](float a, float b, float share) { return a + share * (b - a); };
  float* out = scaled.values.data();
  for (int y = 0; y < scaled.height; ++y) {
    const Tap row = BilinearTap(y, image.height, scaled.height);
    const std::uint8_t* upper = &image.rgb[std::size_t{3} * row.first * image.width];
    const std::uint8_t* lower = &image.rgb[std::size_t{3} * row.second * image.width];
    for (const auto& [left, right, share] : columns) {
      for (int k = 0; k < 3; ++k) {
        const float value = mix(mix(upper[3 * left + k], upper[3 * right + k], share),
                                mix(lower[3 * left + k], lower[3 * right + k], share), row.share);
        *out++ = (value / 255 - kMean[k]) / kDeviation[k];
      }
    }
  }
  return scaled;
}

}  // namespace frustum
