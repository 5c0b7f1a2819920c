#pragma once

// The MLPs that have a GPU kernel, and the sizes on which a kernel and its packed weights agree.
//
// A warp takes one tile of 32 points through all layers, and holds its activations in registers as
// slices of 16 channels. A patch is the 16 x 16 weights between an input and an output slice. The
// warps of a block share the patches, which pass through shared memory a stage at a time.

#include <algorithm>
#include <array>

#include "kernels/gpu_mlp.hpp"
#include "kernels/gpu_primitives.hpp"

namespace frustum::gpu {

using Kind = GpuMlp::Kind;
using Input = GpuMlp::Input;

inline constexpr int kWarps = 8;
inline constexpr int kThreads = kWarps * kLanes;
inline constexpr int kSliceWidth = 16;
inline constexpr int kVectorBytes = 16;
inline constexpr int kPatchBytes = kLanes * kVectorBytes;
inline constexpr int kMaxStagePatches = 64;
inline constexpr int kMaxPooledSlicesPerStage = 8;  // Each holds registers until the stage ends.
/// What a block may have on the cards with least: compute capabilities 8.6, 8.9 and 12.0.
inline constexpr int kMaxSharedBytes = 99 * 1024;

inline constexpr int kMaxFloatInputs = kSliceWidth;
/// Floats are split into a high and a low bf16 part. Their slices are high, low and high again,
/// and meet the weights' high, high and low parts.
inline constexpr int kFloatSlices = 3;
inline constexpr int kMaxOutputs = 4;

// A first layer that is too wide for the registers goes slice by slice into the second layer's
// sums. Only half of those fit, so there are two passes, and most of the first one's result is
// parked in shared memory during the second.
inline constexpr int kMaxHeldWidth = 256;
inline constexpr int kPasses = 2;
inline constexpr int kWideSlicesPerStage = 4;
inline constexpr int kParkedSlices = 6;

constexpr int DivideUp(int count, int size) { return (count + size - 1) / size; }

struct Chain {
  Kind kind;
  Input input;
  /// The inputs, then each layer's outputs. Multiples of 32, but for float inputs and the outputs
  /// of Kind::kOutputs, which may also be fewer than stated.
  std::array<int, 6> widths;

  constexpr int Layers() const {
    int count = 0;
    for (const int width : widths) count += width > 0 ? 1 : 0;
    return count - 1;
  }
  constexpr bool IsWide() const { return Layers() > 2 && widths[1] > kMaxHeldWidth; }
  constexpr bool Splits(int layer) const { return layer == 0 && input == Input::kFloat; }
  constexpr bool Pools(int layer) const { return layer == Layers() - 1 && kind == Kind::kPool; }

  constexpr int InSlices(int layer) const {
    return Splits(layer) ? kFloatSlices : widths[layer] / kSliceWidth;
  }
  constexpr int OutSlices(int layer) const { return DivideUp(widths[layer + 1], kSliceWidth); }
  constexpr int Patches(int layer) const {
    return InSlices(layer) * OutSlices(layer) * (layer == 0 && IsWide() ? kPasses : 1);
  }
  constexpr int PatchesBefore(int layer) const {
    int count = 0;
    for (int i = 0; i < layer; ++i) count += Patches(i);
    return count;
  }

  /// A loop over a wide or a pooled layer uses up one stage in each round.
  constexpr int StagePatches() const {
    if (IsWide()) return kWideSlicesPerStage * (InSlices(0) + OutSlices(1) / kPasses);
    if (kind != Kind::kPool) return std::min(PatchesBefore(Layers()), kMaxStagePatches);
    const int last = Layers() - 1;
    return std::min(InSlices(last) * std::min(OutSlices(last), kMaxPooledSlicesPerStage),
                    kMaxStagePatches);
  }
  constexpr int StageBytes() const { return StagePatches() * kPatchBytes; }
  /// A pooled layer starts a new stage.
  constexpr int Stages() const {
    const int pooled = kind == Kind::kPool ? Patches(Layers() - 1) : 0;
    return DivideUp(PatchesBefore(Layers()) - pooled, StagePatches()) + pooled / StagePatches();
  }

  // The packed weights are the stages, the first layer's bias and the later biases.

  constexpr int FirstBiasOffset() const { return Stages() * StageBytes(); }
  constexpr int LaterBiasOffset() const { return FirstBiasOffset() + 4 * widths[1]; }
  constexpr int BiasFloats(int layer) const { return 32 * DivideUp(widths[layer + 1], 32); }
  /// Where a layer's bias starts among the later biases.
  constexpr int BiasIndex(int layer) const {
    int index = 0;
    for (int i = 1; i < layer; ++i) index += BiasFloats(i);
    return index;
  }
  constexpr int LaterBiasBytes() const { return 4 * BiasIndex(Layers()); }

  // Shared memory holds up to two stages, the later biases and the parked slices.

  constexpr int SharedBiasOffset() const { return std::min(Stages(), 2) * StageBytes(); }
  constexpr int ParkingOffset() const { return SharedBiasOffset() + LaterBiasBytes(); }
  constexpr int SharedBytes() const {
    return ParkingOffset() + (IsWide() ? kParkedSlices * 2 * kThreads * kVectorBytes : 0);
  }

  /// Two blocks leave a thread 128 registers, and a slice takes 8.
  constexpr int BlocksPerMultiprocessor() const {
    for (int layer = 0; layer < Layers(); ++layer) {
      if (InSlices(layer) + (Pools(layer) ? 0 : OutSlices(layer)) > 12) return 1;
    }
    return 2;
  }
};

/// The networks of the presets. A line here is all that other widths need.
inline constexpr std::array kChains{
    Chain{Kind::kFeatures, Input::kFloat, {kMaxFloatInputs, 32, 32}},
    Chain{Kind::kFeatures, Input::kFloat, {kMaxFloatInputs, 32, 64}},
    Chain{Kind::kFeatures, Input::kFloat, {kMaxFloatInputs, 64, 64}},
    Chain{Kind::kFeatures, Input::kFloat, {kMaxFloatInputs, 64, 64, 64}},
    Chain{Kind::kPool, Input::kBf16, {32, 64, 128}},
    Chain{Kind::kPool, Input::kBf16, {64, 64, 256}},
    Chain{Kind::kPool, Input::kBf16, {64, 128, 1024}},
    Chain{Kind::kPool, Input::kBf16, {64, 64, 128, 1024}},
    Chain{Kind::kPool, Input::kFloat, {kMaxFloatInputs, 32, 64}},
    Chain{Kind::kPool, Input::kFloat, {kMaxFloatInputs, 32, 64, 128}},
    Chain{Kind::kPool, Input::kFloat, {kMaxFloatInputs, 32, 64, 256}},
    Chain{Kind::kPool, Input::kFloat, {kMaxFloatInputs, 64, 128, 512}},
    Chain{Kind::kPool, Input::kFloat, {kMaxFloatInputs, 128, 128, 256}},
    Chain{Kind::kPool, Input::kFloat, {kMaxFloatInputs, 128, 128, 256, 512}},
    Chain{Kind::kOutputs, Input::kBf16, {32, 64, 32, kMaxOutputs}},
    Chain{Kind::kOutputs, Input::kBf16, {64, 64, 32, kMaxOutputs}},
    Chain{Kind::kOutputs, Input::kBf16, {64, 512, 256, 128, 128, kMaxOutputs}},
    Chain{Kind::kOutputs, Input::kFloat, {kMaxFloatInputs, 32, 32, kMaxOutputs}},
};

/// What a kernel is launched with.
struct Arguments {
  GpuMlp::Tiles tiles;
  const char* packed = nullptr;
  void* out = nullptr;
  int inputs = 0;
  int outputs = 0;
};

}  // namespace frustum::gpu
