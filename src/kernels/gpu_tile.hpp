#pragma once

// Moves a warp's tile between global memory and its fragments. A lane has four of the 32 points,
// eight apart: its point i is row i % 2 of half i / 2.

#include "kernels/gpu_layers.hpp"

namespace frustum::gpu {

FRUSTUM_DEVICE std::int64_t TileIndex() { return BlockIndex() * kWarps + Warp(); }

struct Tile {
  std::uint32_t counted;  ///< A bit for each point that counts, and at least one.

  /// The place of this lane's point i among those of all tiles. A point that does not count is
  /// replaced by one that does, which leaves a maximum as it should be.
  FRUSTUM_DEVICE std::int64_t Point(int i) const {
    const int point = Lane() / 4 + 8 * i;
    const bool counts = ((counted >> point) & 1) != 0;
    return TileIndex() * GpuMlp::kTilePoints + (counts ? point : LowestBit(counted));
  }
};

FRUSTUM_DEVICE Activations<kFloatSlices> LoadFloatTile(const Tile& tile, const float* points,
                                                       int inputs) {
  Activations<kFloatSlices> in{};
  FRUSTUM_UNROLL
  for (int i = 0; i < 4; ++i) {
    const float* point = points + tile.Point(i) * inputs;
    FRUSTUM_UNROLL
    for (int side = 0; side < 2; ++side) {
      const int channel = 2 * (Lane() % 4) + 8 * side;
      const float first = channel < inputs ? point[channel] : 0;
      const float second = channel + 1 < inputs ? point[channel + 1] : 0;
      const std::uint32_t high = RoundPair(first, second);
      const int word = 2 * side + i % 2;
      in[0][i / 2][word] = high;
      in[1][i / 2][word] = RoundPair(first - FromPair(high, 0), second - FromPair(high, 1));
      in[2][i / 2][word] = high;
    }
  }
  return in;
}

/// Where this lane's eight channels of two slices lie in an array of bf16 points, in bytes.
template <int kSlices>
FRUSTUM_DEVICE std::int64_t Bf16Offset(const Tile& tile, int i, int first_slice) {
  static_assert(kSlices % 2 == 0);
  return 2 * kSliceWidth * (tile.Point(i) * kSlices + first_slice) + Lane() % 4 * kVectorBytes;
}

template <int kSlices>
FRUSTUM_DEVICE Activations<kSlices> LoadBf16Tile(const Tile& tile, const char* points) {
  Activations<kSlices> in{};
  FRUSTUM_UNROLL
  for (int i = 0; i < 4; ++i) {
    FRUSTUM_UNROLL
    for (int slice = 0; slice < kSlices; slice += 2) {
      const Words words = LoadWords(points + Bf16Offset<kSlices>(tile, i, slice));
      FRUSTUM_UNROLL
      for (int k = 0; k < 4; ++k) in[slice + k / 2][i / 2][2 * (k % 2) + i % 2] = Detach(words[k]);
    }
  }
  return in;
}

template <int kSlices>
FRUSTUM_DEVICE void StoreBf16Tile(const Tile& tile, const Activations<kSlices>& out, char* points) {
  FRUSTUM_UNROLL
  for (int i = 0; i < 4; ++i) {
    FRUSTUM_UNROLL
    for (int slice = 0; slice < kSlices; slice += 2) {
      Words words{};
      FRUSTUM_UNROLL
      for (int k = 0; k < 4; ++k) words[k] = out[slice + k / 2][i / 2][2 * (k % 2) + i % 2];
      StoreWords(points + Bf16Offset<kSlices>(tile, i, slice), words);
    }
  }
}

/// The first lane of every four has the first kMaxOutputs channels.
FRUSTUM_DEVICE void StoreOutputs(const Tile& tile, const Sums& sums, const Floats& bias,
                                 int outputs, float* points) {
  if (Lane() % 4 != 0) return;
  FRUSTUM_UNROLL
  for (int i = 0; i < 4; ++i) {
    float* point = points + tile.Point(i) * outputs;
    FRUSTUM_UNROLL
    for (int k = 0; k < kMaxOutputs; ++k) {
      if (k < outputs) point[k] = sums[i / 2][k / 2][2 * (i % 2) + k % 2] + bias[k];
    }
  }
}

}  // namespace frustum::gpu
