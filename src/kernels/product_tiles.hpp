#pragma once

#include <array>

#include "kernels/simd.hpp"
#include "kernels/vectors.hpp"

// The register tiles of Multiply(), for the instructions that the including file names.

namespace frustum {
namespace {  // Each file has its own copy, for its own instructions.

template <Product::Finish kFinish, typename Vector>
FRUSTUM_SIMD void FinishSum(Vector sum, float* out) {
  using enum Product::Finish;
  if constexpr (kFinish == kAdd || kFinish == kAddRelu) sum += Load<Vector>(out);
  if constexpr (kFinish == kRelu || kFinish == kAddRelu) sum = sum < 0 ? Vector{} : sum;
  if constexpr (kFinish == kGate) sum = Load<Vector>(out) > 0 ? sum : Vector{};

  Store(sum, out);
}

/// A strip two vectors wide, from `row` on: kRows at a time, and what is left in smaller tiles.
template <typename Vector, int kRows, Product::Finish kFinish>
FRUSTUM_SIMD void MultiplyRows(const Product& whole, std::ptrdiff_t row, std::ptrdiff_t column,
                               float* out) {
  constexpr std::ptrdiff_t kLanes = sizeof(Vector) / sizeof(float);
  struct Pair {
    Vector low;
    Vector high;
  };
  const Product product = whole;  // A copy, which no store can change.
  const float* right =
      product.right.data + column / kPanel * product.right.panel_step + column % kPanel;
  const std::ptrdiff_t to_high = kLanes < kPanel ? kLanes : product.right.panel_step;
  const std::ptrdiff_t out_step = product.columns;
  Pair bias{};
  if (product.bias != nullptr) {
    bias = {Load<Vector>(product.bias + column), Load<Vector>(product.bias + column + kLanes)};
  }
  for (; row + kRows <= product.rows; row += kRows) {
    std::array<Pair, kRows> sums;
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) sums[i] = {bias.low, bias.high};
    const float* left = product.left.data + row * product.left.row_step;
#pragma GCC unroll 2
    for (std::ptrdiff_t k = 0; k < product.depth; ++k) {
      const auto low = Load<Vector>(right + k * product.right.depth_step);
      const auto high = Load<Vector>(right + k * product.right.depth_step + to_high);
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        const float factor = left[i * product.left.row_step + k * product.left.depth_step];
        sums[i].low += factor * low;
        sums[i].high += factor * high;
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      FinishSum<kFinish>(sums[i].low, out + (row + i) * out_step + column);
      FinishSum<kFinish>(sums[i].high, out + (row + i) * out_step + column + kLanes);
    }
  }
  if constexpr (kRows > 1) {
    if (row < product.rows) MultiplyRows<Vector, kRows / 2, kFinish>(whole, row, column, out);
  }
}

/// Computes as many whole strips as there are from `column` on, and returns the next column.
template <typename Vector, int kRows>
std::ptrdiff_t MultiplyStrips(const Product& product, std::ptrdiff_t column, float* out) {
  using enum Product::Finish;
  constexpr std::array kByFinish{
      &MultiplyRows<Vector, kRows, kStore>, &MultiplyRows<Vector, kRows, kRelu>,
      &MultiplyRows<Vector, kRows, kAdd>, &MultiplyRows<Vector, kRows, kAddRelu>,
      &MultiplyRows<Vector, kRows, kGate>};
  constexpr std::ptrdiff_t kWidth = 2 * sizeof(Vector) / sizeof(float);
  for (; column + kWidth <= product.columns; column += kWidth) {
    kByFinish[static_cast<std::size_t>(product.finish)](product, 0, column, out);
  }
  return column;
}

}  // namespace
}  // namespace frustum
