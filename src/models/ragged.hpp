#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/point_networks.hpp"

namespace frustum {

inline constexpr std::int64_t kTilePoints = 32;

/// Sets of any size in the tiles of one PointSets.
struct RaggedBatch {
  PointSets sets;
  /// Where each set starts among the points of all tiles.
  std::vector<std::int64_t> offsets;
};

/// Packs sets of points, given as rows of `channels` floats, and moves them to `place`. No set may
/// be empty.
RaggedBatch PackSets(std::span<const std::span<const float>> sets, std::int64_t channels,
                     at::Device place);

}  // namespace frustum
