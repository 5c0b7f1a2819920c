#pragma once

#include <algorithm>
#include <cstddef>

#include <Eigen/Core>
#include <tbb/parallel_for.h>

#include "engine/layers/activation_arena.hpp"

namespace frustum {

/// The activations of one image: rows x columns x channels floats.
struct FeatureMap {
  using Table = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  std::ptrdiff_t rows = 0;
  std::ptrdiff_t columns = 0;
  std::ptrdiff_t channels = 0;
  ActivationArena::Loan values;

  static FeatureMap In(ActivationArena& arena, std::ptrdiff_t rows, std::ptrdiff_t columns,
                       std::ptrdiff_t channels) {
    return {rows, columns, channels, arena.Lend(rows * columns * channels)};
  }

  std::ptrdiff_t Cells() const { return rows * columns; }
  bool Has(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return row >= 0 && row < rows && column >= 0 && column < columns;
  }
  float* Cell(std::ptrdiff_t index) const { return values.get() + index * channels; }
  float* At(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return Cell(row * columns + column);
  }
  /// With a row for each cell.
  Eigen::Map<Table> AsTable() const { return {values.get(), Cells(), channels}; }
};

/// Calls `work(first, count)` on TBB's threads, for blocks of `block` of the `total` items. The
/// blocks are the same for any number of threads, and so are the results.
template <typename Work>
void ForEachBlock(std::ptrdiff_t total, std::ptrdiff_t block, const Work& work) {
  tbb::parallel_for(std::ptrdiff_t{0}, total, block,
                    [&](std::ptrdiff_t first) { work(first, std::min(block, total - first)); });
}

}  // namespace frustum
