#include "kernels/winograd.hpp"

#include "kernels/clones.hpp"

// Each transform is applied along the columns and then along the rows. Its points are 0, 1, -1, 2,
// -2 and infinity.

namespace frustum {
namespace {

// The values between the two passes. Its rows are a cache line longer than a power of two, so that
// they do not all compete for the same few sets of the cache.
class HalfTransformed {
 public:
  static constexpr std::ptrdiff_t kStep = kMostWinogradChannels + 16;

  float* At(std::ptrdiff_t row, std::ptrdiff_t column) {
    return &values_[(row * kPatchSide + column) * kStep];
  }

 private:
  alignas(64) std::array<float, kPatchPlaces * kStep> values_;
};

FRUSTUM_CLONED void TransformThreeTaps(const float* a, const float* b, const float* c,
                                       std::ptrdiff_t channels, float* out, std::ptrdiff_t step) {
#pragma omp simd
  for (std::ptrdiff_t k = 0; k < channels; ++k) {
    out[k] = a[k] / 4;
    out[step + k] = (a[k] + b[k] + c[k]) / -6;
    out[2 * step + k] = (a[k] - b[k] + c[k]) / -6;
    out[3 * step + k] = (a[k] + 2 * b[k] + 4 * c[k]) / 24;
    out[4 * step + k] = (a[k] - 2 * b[k] + 4 * c[k]) / 24;
    out[5 * step + k] = c[k];
  }
}

FRUSTUM_CLONED void TransformSixInputs(const std::array<const float*, kPatchSide>& in,
                                       std::ptrdiff_t channels, float* out, std::ptrdiff_t step) {
  const std::array<const float*, kPatchSide> x = in;  // A copy, which no store can change.
#pragma omp simd
  for (std::ptrdiff_t k = 0; k < channels; ++k) {
    const float even_at_one = x[4][k] - 4 * x[2][k];
    const float odd_at_one = x[3][k] - 4 * x[1][k];
    const float even_at_two = x[4][k] - x[2][k];
    const float odd_at_two = 2 * (x[3][k] - x[1][k]);
    const float at_zero = 4 * x[0][k] - 5 * x[2][k] + x[4][k];
    const float at_infinity = 4 * x[1][k] - 5 * x[3][k] + x[5][k];
    out[k] = at_zero;
    out[step + k] = even_at_one + odd_at_one;
    out[2 * step + k] = even_at_one - odd_at_one;
    out[3 * step + k] = even_at_two + odd_at_two;
    out[4 * step + k] = even_at_two - odd_at_two;
    out[5 * step + k] = at_infinity;
  }
}

template <typename Finish>
[[gnu::always_inline]] inline void RestoreFour(const float* in, std::ptrdiff_t step,
                                               std::ptrdiff_t channels,
                                               const std::array<float*, kTileSide>& out,
                                               Finish finish) {
  const std::array<float*, kTileSide> y = out;
#pragma omp simd
  for (std::ptrdiff_t k = 0; k < channels; ++k) {
    const float even_at_one = in[step + k] + in[2 * step + k];
    const float odd_at_one = in[step + k] - in[2 * step + k];
    const float even_at_two = in[3 * step + k] + in[4 * step + k];
    const float odd_at_two = in[3 * step + k] - in[4 * step + k];
    y[0][k] = finish(in[k] + even_at_one + even_at_two, k);
    y[1][k] = finish(odd_at_one + 2 * odd_at_two, k);
    y[2][k] = finish(even_at_one + 4 * even_at_two, k);
    y[3][k] = finish(odd_at_one + 8 * odd_at_two + in[5 * step + k], k);
  }
}

FRUSTUM_CLONED void RestoreColumn(const float* in, std::ptrdiff_t step, std::ptrdiff_t channels,
                                  const std::array<float*, kTileSide>& out) {
  RestoreFour(in, step, channels, out, [](float value, std::ptrdiff_t) { return value; });
}

FRUSTUM_CLONED void RestoreRow(const float* in, std::ptrdiff_t channels, const float* bias,
                               const std::array<float*, kTileSide>& out) {
  RestoreFour(in, HalfTransformed::kStep, channels, out, [bias](float value, std::ptrdiff_t k) {
    const float sum = value + bias[k];
    return sum < 0 ? 0 : sum;
  });
}

}  // namespace

void TransformTaps(const std::array<const float*, 9>& taps, std::ptrdiff_t channels, float* out,
                   std::ptrdiff_t step) {
  HalfTransformed half;
  for (int x = 0; x < 3; ++x) {
    TransformThreeTaps(taps[x], taps[3 + x], taps[6 + x], channels, half.At(0, x),
                       kPatchSide * HalfTransformed::kStep);
  }
  for (std::ptrdiff_t y = 0; y < kPatchSide; ++y) {
    TransformThreeTaps(half.At(y, 0), half.At(y, 1), half.At(y, 2), channels,
                       out + y * kPatchSide * step, step);
  }
}

void TransformPatch(const std::array<const float*, kPatchPlaces>& pixels, std::ptrdiff_t channels,
                    float* out, std::ptrdiff_t step) {
  HalfTransformed half;
  std::array<const float*, kPatchSide> line{};
  for (int x = 0; x < kPatchSide; ++x) {
    for (int y = 0; y < kPatchSide; ++y) line[y] = pixels[y * kPatchSide + x];
    TransformSixInputs(line, channels, half.At(0, x), kPatchSide * HalfTransformed::kStep);
  }
  for (std::ptrdiff_t y = 0; y < kPatchSide; ++y) {
    for (int x = 0; x < kPatchSide; ++x) line[x] = half.At(y, x);
    TransformSixInputs(line, channels, out + y * kPatchSide * step, step);
  }
}

void RestoreTile(const float* products, std::ptrdiff_t step, std::ptrdiff_t channels,
                 const float* bias,
                 const std::array<float*, std::size_t{kTileSide} * kTileSide>& pixels) {
  HalfTransformed half;
  for (int x = 0; x < kPatchSide; ++x) {
    RestoreColumn(products + x * step, kPatchSide * step, channels,
                  {half.At(0, x), half.At(1, x), half.At(2, x), half.At(3, x)});
  }
  for (std::ptrdiff_t y = 0; y < kTileSide; ++y) {
    const auto* row = &pixels[y * kTileSide];
    RestoreRow(half.At(y, 0), channels, bias, {row[0], row[1], row[2], row[3]});
  }
}

}  // namespace frustum
