#include "kernels/simd.hpp"

#include <array>
#include <cstring>

// Only these functions are compiled for AVX2, so the programs still start on any processor.
#ifdef __x86_64__
#define FRUSTUM_SIMD [[gnu::target("avx2,fma")]]
#else
#define FRUSTUM_SIMD
#endif

namespace frustum {
namespace {

constexpr std::ptrdiff_t kLanes = 8;
// With a panel's two vectors a row, 12 of the 16 registers hold sums.
constexpr int kTileRows = 6;

using Floats [[gnu::vector_size(32)]] = float;
using Integers [[gnu::vector_size(32)]] = std::int32_t;

template <typename Vector = Floats>
FRUSTUM_SIMD Vector Load(const void* from) {
  Vector values;
  std::memcpy(&values, from, sizeof(values));
  return values;
}

template <typename Vector>
FRUSTUM_SIMD void Store(Vector values, void* to) {
  std::memcpy(to, &values, sizeof(values));
}

FRUSTUM_SIMD inline void Finish(Product::Finish finish, Floats sum, float* out) {
  using enum Product::Finish;
  if (finish == kRelu) sum = sum < 0 ? Floats{} : sum;
  if (finish == kAdd) sum += Load(out);
  if (finish == kGate) sum = Load(out) > 0 ? sum : Floats{};
  Store(sum, out);
}

struct PanelRow {
  Floats low;
  Floats high;
};

// The rows from `row` on of one panel, kRows at a time, and what is left in smaller tiles.
template <int kRows>
FRUSTUM_SIMD void MultiplyPanel(const Product& whole, std::ptrdiff_t row, std::ptrdiff_t column,
                                float* out) {
  const Product product = whole;  // A copy, which no store can change.
  PanelRow bias{};
  if (product.bias != nullptr) {
    bias = {Load(product.bias + column), Load(product.bias + column + kLanes)};
  }
  for (; row + kRows <= product.rows; row += kRows) {
    std::array<PanelRow, kRows> sums;
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) sums[i] = {bias.low, bias.high};
    const float* left = product.left.data + row * product.left.row_step;
    const float* right = product.right.data + column / kPanel * product.right.panel_step;
    for (std::ptrdiff_t k = 0; k < product.depth; ++k) {
      const Floats low = Load(right + k * product.right.depth_step);
      const Floats high = Load(right + k * product.right.depth_step + kLanes);
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        const float factor = left[i * product.left.row_step + k * product.left.depth_step];
        sums[i].low += factor * low;
        sums[i].high += factor * high;
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      float* at = out + (row + i) * product.columns + column;
      Finish(product.finish, sums[i].low, at);
      Finish(product.finish, sums[i].high, at + kLanes);
    }
  }
  if constexpr (kRows > 1) {
    if (row < product.rows) MultiplyPanel<kRows - 1>(whole, row, column, out);
  }
}

FRUSTUM_SIMD void AddScaledVectors(std::ptrdiff_t width, float factor, const float* x, float* y) {
  for (std::ptrdiff_t j = 0; j < width; j += kLanes) {
    Store(Load(y + j) + factor * Load(x + j), y + j);
  }
}

FRUSTUM_SIMD void RaiseVectors(const float* values, std::ptrdiff_t rows, std::ptrdiff_t width,
                               std::int32_t first_row, float* maxima, std::int32_t* winners) {
  for (std::ptrdiff_t i = 0; i < rows; ++i) {
    const Integers row = Integers{} + static_cast<std::int32_t>(first_row + i);
    for (std::ptrdiff_t j = 0; j < width; j += kLanes) {
      const Floats value = Load(values + i * width + j);
      const Floats best = Load(maxima + j);
      // NOLINTNEXTLINE(misc-redundant-expression): true of a NaN.
      const Integers wins = (value > best) | (value != value);
      Store(wins != 0 ? value : best, maxima + j);
      Store(wins != 0 ? row : Load<Integers>(winners + j), winners + j);
    }
  }
}

}  // namespace

bool HasSimdKernels() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

void Multiply(const Product& product, float* out) {
  for (std::ptrdiff_t column = 0; column < product.columns; column += kPanel) {
    MultiplyPanel<kTileRows>(product, 0, column, out);
  }
}

void AddScaled(std::ptrdiff_t width, float factor, const float* x, float* y) {
  AddScaledVectors(width, factor, x, y);
}

void RaiseMaxima(const float* values, std::ptrdiff_t rows, std::ptrdiff_t width,
                 std::int32_t first_row, float* maxima, std::int32_t* winners) {
  RaiseVectors(values, rows, width, first_row, maxima, winners);
}

}  // namespace frustum
