#include "train/models/pointnet/ragged.hpp"

#include <algorithm>
#include <bit>

#include <ATen/ops/empty.h>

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

RaggedBatch PackSets(std::span<const Frustum> frustums, at::Device place, bool has_common_size) {
  const std::int64_t channels = kNumChannels;
  std::vector<std::span<const float>> sets;
  std::vector<std::int64_t> offsets{0};
  for (const Frustum& frustum : frustums) {
    const auto set =
        sets.emplace_back(frustum.points.at(0).data(), frustum.points.size() * channels);
    offsets.push_back(offsets.back() + RoundUp(std::ssize(set) / channels, kTilePoints));
  }
  if (has_common_size) offsets.back() = CommonSize(offsets.back());

  const at::TensorOptions host = at::TensorOptions().pinned_memory(place.is_cuda());
  const at::Tensor tiles =
      at::empty({offsets.back() / kTilePoints, kTilePoints, channels}, host.dtype(at::kFloat));
  const at::Tensor owners = at::empty({tiles.size(0)}, host.dtype(at::kLong));
  const at::Tensor mask = at::empty({tiles.size(0), kTilePoints}, host.dtype(at::kBool));
  auto* values = tiles.data_ptr<float>();
  auto* owner_of_tile = owners.data_ptr<std::int64_t>();
  for (std::int64_t k = 0; k < std::ssize(sets); ++k) {
    float* out = std::ranges::copy(sets[k], values + offsets[k] * channels).out;
    while (out != values + offsets[k + 1] * channels) {
      out = std::ranges::copy(sets[k].first(channels), out).out;
    }
    const std::int64_t count = std::ssize(sets[k]) / channels;
    bool* padding = std::fill_n(mask.data_ptr<bool>() + offsets[k], count, true);
    std::fill_n(padding, offsets[k + 1] - offsets[k] - count, false);
    std::fill(owner_of_tile + offsets[k] / kTilePoints,
              owner_of_tile + offsets[k + 1] / kTilePoints, k);
  }

  // LibTorch keeps pinned memory from reuse until its copy has ended.
  const auto move = [&](const at::Tensor& tensor) {
    return tensor.to(place, tensor.scalar_type(), /*non_blocking=*/true);
  };
  return {{move(tiles), move(owners), move(mask)}, std::move(offsets)};
}

void Unpack(const at::Tensor& results, const RaggedBatch& batch,
            std::span<FrustumEstimate> estimates, std::span<FrustumBox> boxes) {
  const at::Tensor on_host = results.cpu();
  std::copy_n(static_cast<const FrustumBox*>(on_host.const_data_ptr()), boxes.size(),
              boxes.begin());
  const float* probabilities =
      on_host.const_data_ptr<float>() + on_host.numel() - batch.offsets.back();
  for (std::size_t k = 0; k < estimates.size(); ++k) {
    std::vector<float>& foreground = estimates[k].foreground;
    std::copy_n(probabilities + batch.offsets[k], foreground.size(), foreground.begin());
  }
}

}  // namespace frustum
