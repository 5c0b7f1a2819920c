#include "models/ragged.hpp"

#include <algorithm>
#include <bit>

#include <ATen/ops/empty.h>

#include "frustum/error.hpp"

namespace frustum {
namespace {

std::int64_t RoundUp(std::int64_t value, std::int64_t step) {
  return (value + step - 1) / step * step;
}

// cuDNN plans each new shape at length. Four sizes an octave keep them few, for under 25% padding.
std::int64_t CommonSize(std::int64_t points) {
  const auto octave = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(points)));
  return RoundUp(points, std::max(kTilePoints, octave / 4));
}

}  // namespace

RaggedBatch PackSets(std::span<const std::span<const float>> sets, std::int64_t channels,
                     at::Device place) {
  std::vector<std::int64_t> offsets{0};
  for (const std::span<const float> set : sets) {
    if (set.empty()) throw Error("a frustum with no points cannot be segmented");
    offsets.push_back(offsets.back() + RoundUp(std::ssize(set) / channels, kTilePoints));
  }
  if (!place.is_cpu() || sets.size() > 1) offsets.back() = CommonSize(offsets.back());

  const at::TensorOptions host = at::TensorOptions().pinned_memory(place.is_cuda());
  const at::Tensor tiles =
      at::empty({offsets.back() / kTilePoints, kTilePoints, channels}, host.dtype(at::kFloat));
  const at::Tensor owners = at::empty({tiles.size(0)}, host.dtype(at::kLong));
  auto* values = tiles.data_ptr<float>();
  auto* owner_of_tile = owners.data_ptr<std::int64_t>();
  for (std::int64_t k = 0; k < std::ssize(sets); ++k) {
    float* out = std::ranges::copy(sets[k], values + offsets[k] * channels).out;
    while (out != values + offsets[k + 1] * channels) {
      out = std::ranges::copy(sets[k].first(channels), out).out;
    }
    std::fill(owner_of_tile + offsets[k] / kTilePoints,
              owner_of_tile + offsets[k + 1] / kTilePoints, k);
  }
  offsets.pop_back();
  // LibTorch keeps pinned memory from reuse until its copy has ended.
  const auto move = [&](const at::Tensor& tensor) {
    return tensor.to(place, tensor.scalar_type(), /*non_blocking=*/true);
  };
  return {{move(tiles), move(owners)}, std::move(offsets)};
}

}  // namespace frustum
