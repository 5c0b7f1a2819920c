#pragma once

#include <cstddef>
#include <cstdint>

// A matrix product, and the few loops of training, that are written for the processor's vector
// unit. Only Multiply() may be called without HasSimdKernels().

namespace frustum {

/// Every width here is a multiple of this many floats.
inline constexpr std::ptrdiff_t kPanel = 16;

constexpr std::ptrdiff_t PadToPanels(std::ptrdiff_t width) {
  return (width + kPanel - 1) / kPanel * kPanel;
}

/// Whether this processor has AVX2 and FMA.
bool HasSimdKernels();

/// `left` times `right`, plus `bias` on every row. A row's result does not depend on its position.
struct Product {
  /// What becomes of a value of the product, given what `out` holds.
  enum class Finish : std::uint8_t {
    kStore,
    kRelu,
    kAdd,
    kAddRelu,
    kGate,  ///< Stored where `out` is positive, and zero elsewhere: ReLU's backward pass.
  };
  /// Element (i, k) is at i * row_step + k * depth_step.
  struct Left {
    const float* data = nullptr;
    std::ptrdiff_t row_step = 0;
    std::ptrdiff_t depth_step = 1;
  };
  /// Element (k, j) is at k * depth_step + j / kPanel * panel_step + j % kPanel.
  struct Right {
    const float* data = nullptr;
    std::ptrdiff_t depth_step = 0;
    std::ptrdiff_t panel_step = kPanel;
  };

  std::ptrdiff_t rows = 0;
  std::ptrdiff_t depth = 0;
  std::ptrdiff_t columns = 0;
  Left left;
  Right right;
  const float* bias = nullptr;
  Finish finish = Finish::kStore;
};

/// `out` is rows x columns. Uses AVX-512 where there is that, which gives the same bits.
void Multiply(const Product& product, float* out);

/// The part of Multiply() that needs AVX-512: whole pairs of panels. Returns the columns done.
std::ptrdiff_t MultiplyWithAvx512(const Product& product, float* out);

/// Multiply() for an x86-64 processor without AVX2.
void MultiplyWithSse2(const Product& product, float* out);

/// y += factor * x
void AddScaled(std::ptrdiff_t width, float factor, const float* x, float* y);

/// Raises each column's maximum by `rows` x `width` values, and notes the row that did, counted
/// from `first_row`. The first of equal values wins. A NaN is kept, so that divergence shows.
void RaiseMaxima(const float* values, std::ptrdiff_t rows, std::ptrdiff_t width,
                 std::int32_t first_row, float* maxima, std::int32_t* winners);

}  // namespace frustum
