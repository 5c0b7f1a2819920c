#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// A convolution over the occupied cells of a grid alone. Cells are rows of channels, and every
// number of channels is a multiple of kPanel. Its weights are taps x inputs x outputs.

namespace frustum {

/// The cells that one tap of a kernel connects: input `from[i]` adds to output `to[i]`. Both lists
/// ascend.
struct TapLinks {
  std::vector<std::int32_t> from;
  std::vector<std::int32_t> to;
};

struct SparseConv {
  std::span<const TapLinks> taps;
  bool is_reversed = false;  ///< Whether `to` are the inputs, and `from` the outputs.
  std::ptrdiff_t inputs = 0;
  std::ptrdiff_t outputs = 0;

  /// Adds to the rows of `y` from `first` to `end`. A row's result does not depend on that range.
  void Add(const float* x, const float* weights, std::int32_t first, std::int32_t end,
           float* y) const;
  /// Adds to the inputs x outputs gradients of one tap's weights.
  void AddWeightGradient(std::size_t tap, const float* x, const float* y_gradient,
                         float* gradient) const;
};

}  // namespace frustum
