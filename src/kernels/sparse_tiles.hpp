#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/product_tiles.hpp"

// The register tiles of MultiplySkippingZeros(), for the instructions that the including file
// names.

namespace frustum {

/// The values of a product's left side that are not zero. Its depth is cut into slices, so that a
/// slice of the right side stays in the cache while all rows pass. A run is one row of one slice.
struct LeftRuns {
  std::ptrdiff_t slices = 0;
  const std::uint32_t* ends = nullptr;    ///< slices x rows: where each run ends.
  const std::uint32_t* places = nullptr;  ///< Of each value's row in a panel of the right side.
  const float* values = nullptr;
  float* sums = nullptr;  ///< Room for rows x kWidestSparseTile floats.
};

inline constexpr int kSparseTileVectors = 8;
inline constexpr std::ptrdiff_t kWidestSparseTile = kSparseTileVectors * kPanel;

/// The part of the product that needs AVX-512: whole tiles. Returns the columns done.
std::ptrdiff_t MultiplyRunsWithAvx512(const Product& product, const LeftRuns& runs, float* out);

namespace {  // Each file has its own copy, for its own instructions.

[[gnu::always_inline]] inline void Prefetch(const float* values, std::ptrdiff_t count) {
  for (std::ptrdiff_t k = 0; k < count; k += kPanel)
    __builtin_prefetch(values + k, /*rw=*/0, /*locality=*/2);
}

/// One tile of columns, for all rows.
template <typename Vector, Product::Finish kFinish>
FRUSTUM_SIMD void MultiplyRuns(const Product& product, const LeftRuns& whole, std::ptrdiff_t column,
                               float* out) {
  constexpr std::ptrdiff_t kLanes = sizeof(Vector) / sizeof(float);
  static constexpr std::array<float, kWidestSparseTile> kNoBias{};
  struct Sum {
    Vector lanes;
  };
  const LeftRuns runs = whole;  // A copy, which no store can change.
  std::array<const float*, kSparseTileVectors * kLanes / kPanel> panels{};
  for (std::ptrdiff_t p = 0; p < std::ssize(panels); ++p)
    panels[p] = product.right.data + (column / kPanel + p) * product.right.panel_step;
  const float* bias = product.bias != nullptr ? product.bias + column : kNoBias.data();
  const std::ptrdiff_t rows = product.rows;
  std::size_t next = 0;
  for (std::ptrdiff_t slice = 0; slice < runs.slices; ++slice) {
    for (std::ptrdiff_t row = 0; row < rows; ++row) {
      float* kept = runs.sums + row * kSparseTileVectors * kLanes;
      float* result = out + row * product.columns + column;
      if (slice == 0) Prefetch(result, kSparseTileVectors * kLanes);
      const float* start = slice == 0 ? bias : kept;
      std::array<Sum, kSparseTileVectors> sums;
#pragma GCC unroll 8
      for (int i = 0; i < kSparseTileVectors; ++i) sums[i].lanes = Load<Vector>(start + i * kLanes);
      for (const std::size_t end = runs.ends[slice * rows + row]; next < end; ++next) {
        const float factor = runs.values[next];
        const std::size_t place = runs.places[next];
#pragma GCC unroll 8
        for (int i = 0; i < kSparseTileVectors; ++i)
          sums[i].lanes +=
              factor * Load<Vector>(panels[i * kLanes / kPanel] + place + i * kLanes % kPanel);
      }
      if (slice + 1 < runs.slices) {
#pragma GCC unroll 8
        for (int i = 0; i < kSparseTileVectors; ++i) Store(sums[i].lanes, kept + i * kLanes);
      } else {
#pragma GCC unroll 8
        for (int i = 0; i < kSparseTileVectors; ++i)
          FinishSum<kFinish>(sums[i].lanes, result + i * kLanes);
      }
    }
  }
}

/// Computes as many whole tiles as there are from `column` on, and returns the next column.
template <typename Vector>
std::ptrdiff_t MultiplyRunsByTiles(const Product& product, const LeftRuns& runs,
                                   std::ptrdiff_t column, float* out) {
  using enum Product::Finish;
  constexpr std::array kByFinish{&MultiplyRuns<Vector, kStore>, &MultiplyRuns<Vector, kRelu>,
                                 &MultiplyRuns<Vector, kAdd>, &MultiplyRuns<Vector, kAddRelu>};
  constexpr std::ptrdiff_t kWidth = kSparseTileVectors * sizeof(Vector) / sizeof(float);
  for (; column + kWidth <= product.columns; column += kWidth)
    kByFinish.at(static_cast<std::size_t>(product.finish))(product, runs, column, out);
  return column;
}

}  // namespace
}  // namespace frustum
