#pragma once

// One warp's layers. In the fragments of mma.m16n8k16, lane 4g + t has the rows g and g + 8, and
// of each eight columns 2t and 2t + 1. That holds for A and for the sums, so a layer's result is
// the next one's operand without leaving its lane.

#include "kernels/gpu_weight_stream.hpp"

namespace frustum::gpu {

/// 16 channels of a tile: an A fragment for each 16 points.
using Slice = std::array<Words, 2>;
template <int kSlices>
using Activations = std::array<Slice, kSlices>;
/// A slice in fp32, by 16 points and then by 8 channels.
using Sums = std::array<std::array<Floats, 2>, 2>;

/// The biases of this lane's four channels of a slice.
FRUSTUM_DEVICE Floats LoadBias(const float* bias, int slice) {
  return LoadFloats(bias + 8 * (Lane() % 4) + 32 * (slice >> 1) + 4 * (slice & 1));
}

FRUSTUM_DEVICE void MultiplyAdd(const Slice& in, const Words& patch, Sums& sums) {
  FRUSTUM_UNROLL
  for (int half = 0; half < 2; ++half) {
    Mma(in[half], patch[0], patch[1], sums[half][0]);
    Mma(in[half], patch[2], patch[3], sums[half][1]);
  }
}

/// The next output slice of a layer, without its bias.
template <typename In, typename Stream>
FRUSTUM_DEVICE Sums Multiply(const In& in, Stream& weights) {
  Sums sums{};
  FRUSTUM_UNROLL
  for (std::size_t i = 0; i < in.size(); ++i) MultiplyAdd(in[i], weights.NextPatch(), sums);
  return sums;
}

FRUSTUM_DEVICE Slice Activate(const Sums& sums, const Floats& bias) {
  Slice out{};
  FRUSTUM_UNROLL
  for (int half = 0; half < 2; ++half) {
    FRUSTUM_UNROLL
    for (int word = 0; word < 4; ++word) {
      const int side = word / 2;
      const int first = 2 * (word % 2);
      out[half][word] = RoundPairAfterRelu(sums[half][side][first] + bias[2 * side],
                                           sums[half][side][first + 1] + bias[2 * side + 1]);
    }
  }
  return out;
}

/// Has a slice rounded by now. Left alone, ptxas puts that off until the slice is needed, and runs
/// out of registers for the sums that it holds meanwhile.
FRUSTUM_DEVICE void Settle(const Slice& slice) {
  std::uint32_t all = 0;
  FRUSTUM_UNROLL
  for (int i = 0; i < 8; ++i) all |= slice[i / 4][i % 4];
  PretendToStore(all);
}

template <int kSlices, typename In, typename Stream>
FRUSTUM_DEVICE Activations<kSlices> Dense(const In& in, const float* bias, Stream& weights) {
  Activations<kSlices> out{};
  FRUSTUM_UNROLL
  for (int i = 0; i < kSlices; ++i) {
    const Sums sums = Multiply(in, weights);
    if (i > 0) Settle(out[i - 1]);
    out[i] = Activate(sums, LoadBias(bias, i));
  }
  return out;
}

/// Adds the whole of a wide layer, one slice at a time, to some of the sums of the layer after it.
template <int kWideSlices, typename In, typename Stream, std::size_t kCount>
FRUSTUM_DEVICE void WalkWideLayer(const In& in, const float* bias, Stream& weights,
                                  std::array<Sums, kCount>& sums) {
  static_assert(kWideSlices % kWideSlicesPerStage == 0);
  Floats next_bias = LoadBias(bias, 0);  // It is in global memory, so it is read a slice ahead.
  weights.ForStages(kWideSlices / kWideSlicesPerStage, [&](int stage) {
    FRUSTUM_UNROLL
    for (int i = 0; i < kWideSlicesPerStage; ++i) {
      const Floats own_bias = next_bias;
      const int next = stage * kWideSlicesPerStage + i + 1;
      next_bias = LoadBias(bias, i + 1 == kWideSlicesPerStage && next == kWideSlices ? 0 : next);
      const Slice wide = Activate(Multiply(in, weights), own_bias);
      FRUSTUM_UNROLL
      for (std::size_t k = 0; k < kCount; ++k) MultiplyAdd(wide, weights.NextPatch(), sums[k]);
    }
  });
}

/// A wide first layer and the second one. Each thread has its own part of `parking`.
template <int kWideSlices, int kSlices, typename In, typename Stream>
FRUSTUM_DEVICE Activations<kSlices> WideLayers(const In& in, const float* first_bias,
                                               Stream& weights, char* parking) {
  constexpr int kCount = kSlices / kPasses;
  constexpr int kStride = kThreads * kVectorBytes;
  static_assert(kParkedSlices <= kCount);
  char* const own = parking + ThreadIndex() * kVectorBytes;
  Activations<kSlices> out{};
  FRUSTUM_UNROLL
  for (int pass = 0; pass < kPasses; ++pass) {
    std::array<Sums, kCount> sums{};
    WalkWideLayer<kWideSlices>(in, first_bias, weights, sums);
    FRUSTUM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const int slice = pass * kCount + i;
      out[slice] = Activate(sums[i], LoadBias(weights.template Bias<1>(), slice));
      if (pass > 0 || i >= kParkedSlices) Settle(out[slice]);
    }
    FRUSTUM_UNROLL
    for (int i = 0; i < 2 * kParkedSlices; ++i) {
      if (pass == 0) StoreWords(own + i * kStride, out[i / 2][i % 2]);
      if (pass == kPasses - 1) out[i / 2][i % 2] = LoadWords(own + i * kStride);
    }
  }
  return out;
}

/// The next output slice of a layer, transposed: the weights are A and the points are B, so that
/// a lane has eight points of two channels. Returns its maxima of these.
template <typename In, typename Stream>
FRUSTUM_DEVICE std::array<float, 2> MultiplyAndReduce(const In& in, Stream& weights) {
  std::array<Floats, 4> sums{};
  FRUSTUM_UNROLL
  for (std::size_t i = 0; i < in.size(); ++i) {
    const Words patch = weights.NextPatch();
    FRUSTUM_UNROLL
    for (int k = 0; k < 4; ++k) Mma(patch, in[i][k / 2][k % 2], in[i][k / 2][k % 2 + 2], sums[k]);
  }
  std::array<float, 2> maxima{};
  FRUSTUM_UNROLL
  for (int row = 0; row < 2; ++row) {
    const auto pair = [&](int k) { return Max(sums[k][2 * row], sums[k][2 * row + 1]); };
    maxima[row] = Max(Max(pair(0), pair(1)), Max(pair(2), pair(3)));
  }
  return maxima;
}

/// Of two lanes that differ in `lane_bit`, the lower gets their larger `a`, and the other `b`.
FRUSTUM_DEVICE float ShareMaxima(float a, float b, int lane_bit) {
  const bool is_upper = (Lane() & lane_bit) != 0;
  return Max(is_upper ? b : a, ShuffleXor(is_upper ? a : b, lane_bit));
}

/// The last layer and its maximum over the tile. The bias and the ReLU keep the order of values,
/// so they come after the maximum.
template <int kSlices, int kSlicesPerStage, typename In, typename Stream>
FRUSTUM_DEVICE void Pool(const In& in, const float* bias, Stream& weights, float* out) {
  static_assert(kSlices % kSlicesPerStage == 0 && kSlicesPerStage % 2 == 0);
  weights.ForStages(kSlices / kSlicesPerStage, [&](int stage) {
    FRUSTUM_UNROLL
    for (int i = 0; i < kSlicesPerStage; i += 2) {
      const std::array<float, 2> even = MultiplyAndReduce(in, weights);
      const std::array<float, 2> odd = MultiplyAndReduce(in, weights);
      const float of_even = ShareMaxima(even[0], even[1], 1);
      const float of_odd = ShareMaxima(odd[0], odd[1], 1);
      const int channel = (stage * kSlicesPerStage + i) * kSliceWidth + Lane();
      Raise(out + channel, ShareMaxima(of_even, of_odd, 2) + bias[channel]);
    }
  });
}

}  // namespace frustum::gpu
