#include "kernels/simd.hpp"

#ifdef __x86_64__
#define FRUSTUM_SIMD_TARGET "avx2,fma"
#endif
#include "kernels/product_tiles.hpp"

namespace frustum {
namespace {

constexpr std::ptrdiff_t kLanes = 8;
// With two vectors a row, 12 of the 16 registers hold sums.
constexpr int kTileRows = 6;

using Floats = VectorsOf<32>::Floats;
using Integers = VectorsOf<32>::Integers;

FRUSTUM_SIMD void AddScaledVectors(std::ptrdiff_t width, float factor, const float* x, float* y) {
  for (std::ptrdiff_t j = 0; j < width; j += kLanes) {
    Store(Load<Floats>(y + j) + factor * Load<Floats>(x + j), y + j);
  }
}

FRUSTUM_SIMD void RaiseVectors(const float* values, std::ptrdiff_t rows, std::ptrdiff_t width,
                               std::int32_t first_row, float* maxima, std::int32_t* winners) {
  for (std::ptrdiff_t i = 0; i < rows; ++i) {
    const Integers row = Integers{} + static_cast<std::int32_t>(first_row + i);
    for (std::ptrdiff_t j = 0; j < width; j += kLanes) {
      const auto value = Load<Floats>(values + i * width + j);
      const auto best = Load<Floats>(maxima + j);
      // NOLINTNEXTLINE(misc-redundant-expression): a NaN wins, and then stays.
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
  std::ptrdiff_t done = 0;
#ifdef __x86_64__
  if (!HasSimdKernels()) return MultiplyWithSse2(product, out);
  if (__builtin_cpu_supports("avx512f")) done = MultiplyWithAvx512(product, out);
#endif
  MultiplyStrips<Floats, kTileRows>(product, done, out);
}

void AddScaled(std::ptrdiff_t width, float factor, const float* x, float* y) {
  AddScaledVectors(width, factor, x, y);
}

void RaiseMaxima(const float* values, std::ptrdiff_t rows, std::ptrdiff_t width,
                 std::int32_t first_row, float* maxima, std::int32_t* winners) {
  RaiseVectors(values, rows, width, first_row, maxima, winners);
}

}  // namespace frustum
