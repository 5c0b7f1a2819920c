#pragma once

// The kernel of each of kChains, as nvcc and the tests' emulator both compile it.

#include "kernels/gpu_tile.hpp"

namespace frustum::gpu {

/// Takes a tile from the inputs of layer kLayer, which is not the first, to the output.
template <int kIndex, int kLayer, typename In>
FRUSTUM_DEVICE void RunFrom(const In& in, const Tile& tile, const Arguments& arguments,
                            WeightStream<kIndex>& weights) {
  constexpr Chain kChain = kChains[kIndex];
  constexpr int kSlices = kChain.OutSlices(kLayer);
  const float* bias = weights.template Bias<kLayer>();
  if constexpr (kLayer + 1 < kChain.Layers()) {
    RunFrom<kIndex, kLayer + 1>(Dense<kSlices>(in, bias, weights), tile, arguments, weights);
  } else if constexpr (kChain.kind == Kind::kFeatures) {
    StoreBf16Tile<kSlices>(tile, Dense<kSlices>(in, bias, weights),
                           static_cast<char*>(arguments.out));
  } else if constexpr (kChain.kind == Kind::kOutputs) {
    const Sums sums = Multiply(in, weights);
    StoreOutputs(tile, sums, LoadFloats(bias), arguments.outputs,
                 static_cast<float*>(arguments.out));
  } else {
    const std::int64_t start = arguments.tiles.owners[TileIndex()] * kSlices * kSliceWidth;
    Pool<kSlices, kChain.StagePatches() / kChain.InSlices(kLayer)>(
        in, bias, weights, static_cast<float*>(arguments.out) + start);
  }
}

template <int kIndex>
FRUSTUM_DEVICE auto LoadTile(const Tile& tile, const Arguments& arguments) {
  constexpr Chain kChain = kChains[kIndex];
  const void* points = arguments.tiles.points;
  if constexpr (kChain.Splits(0)) {
    return LoadFloatTile(tile, static_cast<const float*>(points), arguments.inputs);
  } else {
    return LoadBf16Tile<kChain.InSlices(0)>(tile, static_cast<const char*>(points));
  }
}

template <int kIndex>
FRUSTUM_DEVICE const float* FirstBias(const Arguments& arguments) {
  constexpr int kOffset = kChains[kIndex].FirstBiasOffset();
  constexpr int kWidth = kChains[kIndex].widths[1];
  const GpuMlp::Tiles& tiles = arguments.tiles;
  return tiles.set_biases != nullptr ? tiles.set_biases + tiles.owners[TileIndex()] * kWidth
                                     : reinterpret_cast<const float*>(arguments.packed + kOffset);
}

/// What each of a block's kThreads threads does. `shared` has the chain's SharedBytes().
template <int kIndex>
FRUSTUM_DEVICE void RunThread(const Arguments& arguments, char* shared) {
  constexpr Chain kChain = kChains[kIndex];
  static_assert(kChain.Layers() >= 2 && kChain.SharedBytes() <= kMaxSharedBytes);
  constexpr bool kPools = kChain.kind == Kind::kPool;

  const std::int64_t index = TileIndex();
  const bool* mask = kPools ? arguments.tiles.mask : nullptr;
  const std::uint32_t counted =
      Ballot(index < arguments.tiles.count &&
             (mask == nullptr || mask[index * GpuMlp::kTilePoints + Lane()]));
  if (mask != nullptr && !AnyInBlock(counted != 0)) return;

  WeightStream<kIndex> weights(arguments.packed, shared);
  if (counted == 0) {
    weights.SkipAll();
    return;
  }

  const Tile tile{kPools ? counted : ~0U};
  const auto in = LoadTile<kIndex>(tile, arguments);
  const float* bias = FirstBias<kIndex>(arguments);
  if constexpr (kChain.IsWide()) {
    constexpr int kParking = kChain.ParkingOffset();
    RunFrom<kIndex, 2>(
        WideLayers<kChain.OutSlices(0), kChain.OutSlices(1)>(in, bias, weights, shared + kParking),
        tile, arguments, weights);
  } else {
    RunFrom<kIndex, 1>(Dense<kChain.OutSlices(0)>(in, bias, weights), tile, arguments, weights);
  }
}

}  // namespace frustum::gpu
