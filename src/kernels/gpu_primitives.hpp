#pragma once

// All that the GPU kernels ask of the hardware, which needs compute capability 8.0. Any compiler
// but nvcc sees only declarations, which the tests define with an emulator.

#include <array>
#include <cstdint>

namespace frustum::gpu {

inline constexpr int kLanes = 32;

/// Four registers. A word holds two bf16 values, the first in its low half.
struct alignas(16) Words : std::array<std::uint32_t, 4> {};
struct alignas(16) Floats : std::array<float, 4> {};

}  // namespace frustum::gpu

#ifdef __CUDACC__

#define FRUSTUM_DEVICE __device__ __forceinline__
#define FRUSTUM_UNROLL _Pragma("unroll")
#define FRUSTUM_NO_UNROLL _Pragma("unroll 1")

#include "kernels/gpu_primitives.cuh"

#else

#define FRUSTUM_DEVICE inline
#define FRUSTUM_UNROLL
#define FRUSTUM_NO_UNROLL

namespace frustum::gpu {

int ThreadIndex();
std::int64_t BlockIndex();

// Accesses of 16 aligned bytes, in global or shared memory.
Words LoadWords(const void* from);
Floats LoadFloats(const float* from);
void StoreWords(void* to, const Words& words);

/// Starts to copy 16 bytes. Their place is undefined until this thread has called WaitForCopies().
void StartCopy(void* to_shared, const void* from_global);
void WaitForCopies();

/// Atomically raises a value that is not negative to `value`. A NaN is the largest.
void Raise(float* global, float value);

/// Waits for the block's other threads. Each warp may call it from a place of its own.
void Barrier();
/// A barrier that all threads reach at one place, and that tells whether any of them voted yes.
bool AnyInBlock(bool vote);

// The 32 lanes of a warp call these four together.

/// Bit i is lane i's vote.
std::uint32_t Ballot(bool vote);
/// The value of the lane whose index is this one's XOR `lane_bits`.
float ShuffleXor(float value, int lane_bits);
/// mma.m16n8k16: adds the product of a 16 x 16 and a 16 x 8 matrix of bf16 to `sums`.
void Mma(const Words& a, std::uint32_t b0, std::uint32_t b1, Floats& sums);
/// The same word in a register of its own. Without this, ptxas keeps the words of a vector load
/// where they arrived, and gathers them again for every Mma().
std::uint32_t Detach(std::uint32_t word);

/// Does nothing, but the compiler must have `word` ready before the next read of shared memory.
void PretendToStore(std::uint32_t word);

int LowestBit(std::uint32_t bits);

// These keep a NaN.
float Max(float a, float b);
std::uint32_t RoundPair(float first, float second);
std::uint32_t RoundPairAfterRelu(float first, float second);

/// The inverse of RoundPair(), for `index` 0 or 1.
float FromPair(std::uint32_t pair, int index);

}  // namespace frustum::gpu

#endif
