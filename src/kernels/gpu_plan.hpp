#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/gpu_chain.hpp"

namespace frustum::gpu {

/// The host's side of a GpuMlp that needs no CUDA: which kernel runs it, and on what.
class Plan {
 public:
  /// The first chain that fits, if any. A hidden layer may be narrower than the chain's, and is
  /// then padded with zeros, unless it is the first. Throws Error if the layers do not connect.
  static std::optional<Plan> Find(Kind kind, Input input, std::span<const GpuMlp::Layer> layers);

  /// Its place in kChains.
  std::size_t Index() const { return index_; }

  /// The weights of the layers that were given to Find(), as the kernel reads them.
  std::vector<std::uint32_t> Pack(std::span<const GpuMlp::Layer> layers) const;

  /// For at least one tile. Throws Error for what would make the kernel fault and shows in the
  /// pointers themselves.
  Arguments Bind(const GpuMlp::Tiles& tiles, const void* packed, void* out) const;

  static unsigned Blocks(const GpuMlp::Tiles& tiles) {
    return static_cast<unsigned>((tiles.count + kWarps - 1) / kWarps);
  }

 private:
  Plan(std::size_t index, int inputs, int outputs)
      : index_(index), inputs_(inputs), outputs_(outputs) {}

  std::size_t index_;
  int inputs_;
  int outputs_;
};

}  // namespace frustum::gpu
