#include "report/raster.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "formats/image/image_file.hpp"
#include "io/text.hpp"
#include "report/html.hpp"

namespace frustum {
namespace {

constexpr Rgb kBlank{16, 20, 26};
constexpr int kJpegQuality = 66;
constexpr float kBrightness = 0.82F;

// The source's rows or columns that make one of the result's, weighted by a triangle.
struct Taps {
  int first = 0;
  std::vector<float> weights;  // Empty beyond the source.
};

std::vector<Taps> FindTaps(double from, double to, int count, int source_count) {
  const double step = (to - from) / count;
  const double radius = std::max(0.75 * step, 1.0);
  std::vector<Taps> all(count);
  for (int i = 0; i < count; ++i) {
    const double center = from + (i + 0.5) * step - 0.5;
    if (!(center >= -0.5 && center < source_count - 0.5)) continue;
    Taps& taps = all[i];
    taps.first = static_cast<int>(std::max(std::floor(center - radius) + 1, 0.0));
    float sum = 0;
    for (int k = taps.first; k < source_count && k < center + radius; ++k) {
      sum += taps.weights.emplace_back(static_cast<float>(1 - std::abs(k - center) / radius));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

std::uint8_t* PixelAt(Image& image, int x, int y) {
  return &image.rgb[3 * (static_cast<std::size_t>(y) * image.width + x)];
}

}  // namespace

std::string HexColor(const Rgb& color) {
  return fmt::format("#{:02x}{:02x}{:02x}", color[0], color[1], color[2]);
}

Image BlankImage(int width, int height) {
  Image image{width, height, std::vector<std::uint8_t>(std::size_t{3} * width * height)};
  for (int x = 0; x < width && height > 0; ++x) std::ranges::copy(kBlank, PixelAt(image, x, 0));
  for (int y = 1; y < height; ++y) std::copy_n(image.rgb.data(), 3 * width, PixelAt(image, 0, y));
  return image;
}

Image Backdrop(const Image& source, const Box2d& window, int width, int height) {
  Image image = BlankImage(width, height);
  const std::vector<Taps> columns = FindTaps(window.left, window.right, width, source.width);
  const std::vector<Taps> rows = FindTaps(window.top, window.bottom, height, source.height);
  // A pixel is read as four channels at once, so the line has one value to spare.
  const Eigen::Index values = Eigen::Index{3} * source.width;
  std::vector<float> line(values + 1);
  for (int y = 0; y < height; ++y) {
    if (rows[y].weights.empty()) continue;
    std::ranges::fill(line, 0);
    const std::uint8_t* row = &source.rgb[rows[y].first * values];
    for (const float weight : rows[y].weights) {
      std::transform(
          row, row + values, line.data(), line.data(),
          [weight = kBrightness * weight](float own, float sum) { return sum + weight * own; });
      row += values;
    }
    std::uint8_t* pixel = PixelAt(image, 0, y);
    for (const Taps& column : columns) {
      Eigen::Array4f sum = Eigen::Array4f::Zero();
      for (std::size_t k = 0; k < column.weights.size(); ++k)
        sum += column.weights[k] * Eigen::Array4f::Map(&line[3 * (column.first + k)]);
      if (!column.weights.empty())
        Eigen::Array<std::uint8_t, 3, 1>::Map(pixel) = sum.head<3>().cast<std::uint8_t>();
      pixel += 3;
    }
  }
  return image;
}

void Fill(Image& image, int left, int top, int right, int bottom, const Rgb& color, float cover) {
  const auto mix = [cover](float own, float ink) {
    return static_cast<std::uint8_t>(std::lerp(own, ink, cover));
  };
  for (int y = std::max(top, 0); y < std::min(bottom, image.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(right, image.width); ++x) {
      std::uint8_t* pixel = PixelAt(image, x, y);
      std::transform(pixel, pixel + 3, color.begin(), pixel, mix);
    }
  }
}

void DrawFrame(Image& image, const Box2d& box, int thickness, const Rgb& color) {
  if (box.IsEmpty()) return;
  const auto left = static_cast<int>(box.left);
  const auto top = static_cast<int>(box.top);
  const auto right = static_cast<int>(std::ceil(box.right));
  const auto bottom = static_cast<int>(std::ceil(box.bottom));
  for (const int x : {left, right - thickness}) Fill(image, x, top, x + thickness, bottom, color);
  for (const int y : {top, bottom - thickness}) Fill(image, left, y, right, y + thickness, color);
}

void DrawDot(Image& image, const Eigen::Vector2d& place, int side, const Rgb& color) {
  if (!(place.x() >= 0 && place.x() < image.width && place.y() >= 0 && place.y() < image.height)) {
    return;
  }
  const auto left = static_cast<int>(std::floor(place.x() - (side - 1) / 2.0));
  const auto top = static_cast<int>(std::floor(place.y() - (side - 1) / 2.0));
  for (int y = std::max(top, 0); y < std::min(top + side, image.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + side, image.width); ++x)
      std::ranges::copy(color, PixelAt(image, x, y));
  }
}

std::string FormatView(const Image& image, std::string_view svg, std::string_view style,
                       std::string_view description) {
  return fmt::format(
      R"(<div class="view {0}" style="flex:{1:.0f}"><img width="{2}" height="{3}" loading="lazy" )"
      R"(alt="{4}" src="data:image/jpeg;base64,{5}"><svg viewBox="0 0 {2} {3}">{6}</svg></div>)",
      style, 1000.0 * image.width / image.height, image.width, image.height, Escaped(description),
      Base64(EncodeJpeg(image, kJpegQuality)), svg);
}

}  // namespace frustum
