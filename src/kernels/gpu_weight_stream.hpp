#pragma once

#include "kernels/gpu_chain.hpp"

namespace frustum::gpu {

FRUSTUM_DEVICE int Lane() { return ThreadIndex() & (kLanes - 1); }
FRUSTUM_DEVICE int Warp() { return ThreadIndex() / kLanes; }

/// Brings the packed weights of kChains[kIndex] through shared memory: one stage is copied while
/// the one before it is read. Every thread of a block must go through all stages.
///
/// Neighbouring lanes copy and read neighbouring 16 bytes, so no access has a bank conflict.
template <int kIndex>
class WeightStream {
 public:
  FRUSTUM_DEVICE WeightStream(const char* packed, char* shared) : packed_(packed), shared_(shared) {
    constexpr Chain kChain = kChains[kIndex];
    constexpr int kFrom = kChain.LaterBiasOffset();
    Copy<kStageBytes>(shared_, packed_);
    Copy<kChain.LaterBiasBytes()>(shared_ + kBiasOffset, packed_ + kFrom);
  }

  /// This lane's part of the next patch. In unrolled code the compiler knows where stages end.
  FRUSTUM_DEVICE Words NextPatch() {
    if (used_ == kStagePatches) Begin(next_++);
    return LoadWords(patches_ + kPatchBytes * used_++);
  }

  /// Calls body(i) at the start of each of the next `count` stages, in a loop that is not unrolled.
  /// What is left of the current stage, and of each of these, is dropped.
  template <typename Body>
  FRUSTUM_DEVICE void ForStages(int count, const Body& body) {
    FRUSTUM_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      Begin(next_ + i);
      body(i);
    }
    next_ += count;
    used_ = kStagePatches;
  }

  /// For a warp with no points: does its share of the copies.
  FRUSTUM_DEVICE void SkipAll() {
    ForStages(kStages, [](int /*stage*/) {});
  }

  /// Of any layer but the first. It may be read once the first stage has begun.
  template <int kLayer>
  FRUSTUM_DEVICE const float* Bias() const {
    constexpr int kStart = kChains[kIndex].BiasIndex(kLayer);
    return reinterpret_cast<const float*>(shared_ + kBiasOffset) + kStart;
  }

 private:
  static constexpr int kStages = kChains[kIndex].Stages();
  static constexpr int kStagePatches = kChains[kIndex].StagePatches();
  static constexpr int kStageBytes = kChains[kIndex].StageBytes();
  static constexpr int kBiasOffset = kChains[kIndex].SharedBiasOffset();

  FRUSTUM_DEVICE char* Buffer(int stage) const { return shared_ + (stage & 1) * kStageBytes; }

  FRUSTUM_DEVICE void Begin(int stage) {
    WaitForCopies();
    Barrier();  // Now all parts of the new stage are there, and no warp still reads the old one.
    patches_ = Buffer(stage) + Lane() * kVectorBytes;
    used_ = 0;
    const int next = stage + 1;
    if (next < kStages) Copy<kStageBytes>(Buffer(next), packed_ + next * kStageBytes);
  }

  // Each warp copies one stretch, so that its addresses differ by small constants.
  template <int kBytes>
  FRUSTUM_DEVICE static void Copy(char* to, const char* from) {
    constexpr int kStretch = DivideUp(kBytes, kWarps * kPatchBytes) * kPatchBytes;
    const int own = Warp() * kStretch + Lane() * kVectorBytes;
    FRUSTUM_UNROLL
    for (int step = 0; step < kStretch; step += kPatchBytes) {
      if (kWarps * kStretch == kBytes || own + step < kBytes) {
        StartCopy(to + own + step, from + own + step);
      }
    }
  }

  const char* packed_;
  char* shared_;
  const char* patches_ = nullptr;
  int next_ = 0;
  int used_ = kStagePatches;
};

}  // namespace frustum::gpu
