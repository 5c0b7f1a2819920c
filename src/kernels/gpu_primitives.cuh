#pragma once

// The primitives on a real GPU. gpu_primitives.hpp includes this file and says what each does.

namespace frustum::gpu {

inline constexpr unsigned kAllLanes = 0xffffffff;

FRUSTUM_DEVICE int ThreadIndex() { return static_cast<int>(threadIdx.x); }
FRUSTUM_DEVICE std::int64_t BlockIndex() { return blockIdx.x; }

FRUSTUM_DEVICE Words LoadWords(const void* from) {
  const uint4 words = *static_cast<const uint4*>(from);
  return {{words.x, words.y, words.z, words.w}};
}

FRUSTUM_DEVICE Floats LoadFloats(const float* from) {
  const float4 values = *reinterpret_cast<const float4*>(from);
  return {{values.x, values.y, values.z, values.w}};
}

FRUSTUM_DEVICE void StoreWords(void* to, const Words& words) {
  *static_cast<uint4*>(to) = make_uint4(words[0], words[1], words[2], words[3]);
}

FRUSTUM_DEVICE void StartCopy(void* to_shared, const void* from_global) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(to_shared))),
                 "l"(__cvta_generic_to_global(from_global))
               : "memory");
}

FRUSTUM_DEVICE void WaitForCopies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Read as unsigned integers, positive floats keep their order, and every NaN is above them.
FRUSTUM_DEVICE void Raise(float* global, float value) {
  asm volatile("red.global.max.u32 [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(global)),
                 "r"(value <= 0 ? 0U : __float_as_uint(value)));
}

// Unlike __syncthreads(), this form is defined when warps reach it on different paths.
FRUSTUM_DEVICE void Barrier() { asm volatile("barrier.sync 0;" ::: "memory"); }
FRUSTUM_DEVICE bool AnyInBlock(bool vote) { return __syncthreads_or(vote) != 0; }

FRUSTUM_DEVICE std::uint32_t Ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }

FRUSTUM_DEVICE float ShuffleXor(float value, int lane_bits) {
  return __shfl_xor_sync(kAllLanes, value, lane_bits);
}

FRUSTUM_DEVICE void Mma(const Words& a, std::uint32_t b0, std::uint32_t b1, Floats& sums) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Grids have one dimension, so blockIdx.y is a zero that the compiler cannot see through.

FRUSTUM_DEVICE std::uint32_t Detach(std::uint32_t word) {
  return __shfl_xor_sync(kAllLanes, word, static_cast<int>(blockIdx.y));
}

FRUSTUM_DEVICE void PretendToStore(std::uint32_t word) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.u32 [%0], %1; }"
               :
               : "r"(blockIdx.y), "r"(word)
               : "memory");
}

FRUSTUM_DEVICE int LowestBit(std::uint32_t bits) { return __ffs(static_cast<int>(bits)) - 1; }

FRUSTUM_DEVICE float Max(float a, float b) {
  float larger;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
  return larger;
}

// cvt puts its first source in the high half.
FRUSTUM_DEVICE std::uint32_t RoundPair(float first, float second) {
  std::uint32_t pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

FRUSTUM_DEVICE std::uint32_t RoundPairAfterRelu(float first, float second) {
  std::uint32_t pair;
  asm("cvt.rn.relu.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

FRUSTUM_DEVICE float FromPair(std::uint32_t pair, int index) {
  return __uint_as_float(index == 0 ? pair << 16 : pair & 0xffff0000);
}

}  // namespace frustum::gpu
