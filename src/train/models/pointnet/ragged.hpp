#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/interfaces.hpp"
#include "engine/box_math.hpp"
#include "kernels/gpu_mlp.hpp"
#include "train/models/pointnet/point_sets.hpp"

namespace frustum {

inline constexpr std::int64_t kTilePoints = GpuMlp::kTilePoints;

/// Sets of any size in the tiles of one PointSets.
struct RaggedBatch {
  PointSets sets;  ///< Its mask leaves out the padding, if there is any.
  /// Where each set starts among the points of all tiles, and where the last tile ends.
  std::vector<std::int64_t> offsets;
};

/// Packs the frustums' points, and moves them to `place`. No frustum may be empty.
/// `has_common_size` pads the batch further, for cuDNN's sake.
RaggedBatch PackSets(std::span<const Frustum> frustums, at::Device place,
                     bool has_common_size = false);

/// Waits for `results`, which are a FrustumBox for each set and then a probability for each point
/// of the batch's tiles, and copies them to where they belong.
void Unpack(const at::Tensor& results, const RaggedBatch& batch,
            std::span<FrustumEstimate> estimates, std::span<FrustumBox> boxes);

}  // namespace frustum
