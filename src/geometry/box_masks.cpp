#include "geometry/box_masks.hpp"

#include <cmath>

#include <Eigen/Core>

#include "geometry/scaled_image.hpp"

namespace frustum {
namespace {

using Square = Eigen::Matrix<float, kBoxMaskSide, kBoxMaskSide, Eigen::RowMajor>;
using AxisWeights = Eigen::Matrix<float, kBoxMaskSide, Eigen::Dynamic>;

// Element i is the first scaled pixel that reads pixel i or a later one.
std::vector<int> FirstReaders(int from_size, int to_size) {
  const float step = static_cast<float>(from_size) / static_cast<float>(to_size);
  std::vector<int> first(from_size + 1, to_size);
  for (int to = 0, from = 0; to < to_size; ++to) {
    const int source = std::min(static_cast<int>(static_cast<float>(to) * step), from_size - 1);
    while (from <= source) first[from++] = to;
  }
  return first;
}

// How much each pixel along one axis adds to each bin.
AxisWeights BinWeights(double low, double high, int size) {
  const double bin = std::max(high - low, 1.0) / kBoxMaskSide;
  const auto samples = static_cast<int>(std::ceil(static_cast<float>(bin)));
  AxisWeights weights = AxisWeights::Zero(kBoxMaskSide, size);
  for (int i = 0; i < kBoxMaskSide * samples; ++i) {
    const double at = low + (i + 0.5) * bin / samples;
    if (at < -1 || at > size) continue;
    const double inside = std::clamp<double>(at, 0, size - 1);
    const auto first = static_cast<int>(inside);
    weights(i / samples, first) += static_cast<float>((first + 1 - inside) / samples);
    weights(i / samples, std::min(first + 1, size - 1)) +=
        static_cast<float>((inside - first) / samples);
  }
  return weights;
}

// The first and the last pixel of a side, grown by the square's border of zeros.
std::pair<int, int> PastedSide(double low, double high) {
  const auto half = static_cast<float>((high - low) / 2 * (kBoxMaskSide + 2) / kBoxMaskSide);
  const auto middle = static_cast<float>((low + high) / 2);
  return {static_cast<int>(middle - half), static_cast<int>(middle + half)};
}

}  // namespace

RunMask ScaleMask(const RunMask& mask, int width, int height, bool mirror) {
  const std::vector<int> columns = FirstReaders(mask.Width(), width);
  const std::vector<int> rows = FirstReaders(mask.Height(), height);
  std::vector<RunMask::Run> runs;
  mask.ForEachSpan([&](int x, int top, int bottom) {
    for (int to = columns[x]; to < columns[x + 1]; ++to) {
      const int start = (mirror ? width - 1 - to : to) * height;
      runs.push_back({static_cast<std::uint32_t>(start + rows[top]),
                      static_cast<std::uint32_t>(start + rows[bottom])});
    }
  });
  std::ranges::sort(runs, {}, &RunMask::Run::begin);
  RunMask scaled(width, height);
  for (const RunMask::Run& run : runs) scaled.Add(run);
  return scaled;
}

// Bilinear sampling is separable, and a span's rows sum to a difference of running sums.
void CutBoxMask(const RunMask& mask, const Box2d& box, std::span<float> target) {
  const AxisWeights columns = BinWeights(box.left, box.right, mask.Width());
  const AxisWeights rows = BinWeights(box.top, box.bottom, mask.Height());
  AxisWeights above = AxisWeights::Zero(kBoxMaskSide, mask.Height() + 1);
  for (int y = 0; y < mask.Height(); ++y) above.col(y + 1) = above.col(y) + rows.col(y);
  Eigen::Map<Square> square(target.data());
  square.setZero();
  mask.ForEachSpan([&](int x, int top, int bottom) {
    for (int bin = 0; bin < kBoxMaskSide; ++bin) {
      if (columns(bin, x) != 0)
        square.col(bin) += columns(bin, x) * (above.col(bottom) - above.col(top));
    }
  });
  square = square.cwiseMax(0).cwiseMin(1);  // Rounding may have left that range.
}

RunMask PasteBoxMask(std::span<const float> probabilities, const Box2d& box, int width,
                     int height) {
  constexpr int kPadded = kBoxMaskSide + 2;
  Eigen::Matrix<float, kPadded, kPadded> padded = decltype(padded)::Zero();
  padded.block<kBoxMaskSide, kBoxMaskSide>(1, 1) = Square::Map(probabilities.data());
  const auto [left, right] = PastedSide(box.left, box.right);
  const auto [top, bottom] = PastedSide(box.top, box.bottom);
  std::vector<Tap> rows;
  for (int y = std::max(top, 0); y <= std::min(bottom, height - 1); ++y) {
    rows.push_back(BilinearTap(y - top, kPadded, bottom - top + 1));
  }
  RunMask mask(width, height);
  for (int x = std::max(left, 0); x <= std::min(right, width - 1); ++x) {
    const Tap tap = BilinearTap(x - left, kPadded, right - left + 1);
    const Eigen::Matrix<float, kPadded, 1> column =
        (1 - tap.share) * padded.col(tap.first) + tap.share * padded.col(tap.second);
    int y = std::max(top, 0);
    for (const auto& [first, second, share] : rows) {
      if ((1 - share) * column[first] + share * column[second] > 0.5F) mask.AddPixel(x, y);
      ++y;
    }
  }
  return mask;
}

}  // namespace frustum
