#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <ATen/core/Tensor.h>

namespace frustum {

/// B sets of points, cut into T tiles of equal length. A set is padded to whole tiles by repeating
/// its points, which changes no maximum, so sets of any size share a batch without resampling.
struct PointSets {
  at::Tensor tiles;   ///< T x N x C
  at::Tensor owners;  ///< T: the set of each tile. Undefined where each set is one tile.
  at::Tensor mask;    ///< T x N: the points that count in a maximum. Undefined where all do.

  /// One row for each set, as one for each tile that broadcasts over its points.
  at::Tensor Spread(const at::Tensor& rows) const {
    return (owners.defined() ? rows.index_select(0, owners) : rows).unsqueeze(1);
  }

  /// Runs of tiles that are short enough for their wide activations to stay small.
  std::vector<PointSets> Chunks() const {
    if (!owners.defined()) return {*this};
    const std::int64_t points = tiles.is_cpu() ? 1 << 10 : 1 << 17;
    const std::int64_t step = std::max<std::int64_t>(1, points / tiles.size(1));
    std::vector<PointSets> chunks;
    for (std::int64_t first = 0; first < tiles.size(0); first += step) {
      const auto part = [&](const at::Tensor& all) {
        return all.defined() ? all.slice(0, first, first + step) : all;
      };
      chunks.push_back({part(tiles), part(owners), part(mask)});
    }
    return chunks;
  }
};

}  // namespace frustum
