#include "kernels/gpu_plan.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <string>

#include "frustum/error.hpp"

namespace frustum::gpu {
namespace {

using Layers = std::span<const GpuMlp::Layer>;

void Require(bool holds, const char* rule) {
  if (!holds) throw Error(std::string("fused GPU layers: ") + rule);
}

bool IsAligned(const void* pointer, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0;
}

bool Fits(const Chain& chain, Layers layers) {
  const int count = chain.Layers();
  if (count != std::ssize(layers)) return false;
  for (int i = 0; i <= count; ++i) {
    const int width = i == 0 ? layers[0].inputs : layers[i - 1].outputs;
    // These widths are the strides of the caller's arrays, which a kernel has built in.
    const bool is_fixed =
        (i == 0 && !chain.Splits(0)) || i == 1 || (i == count && chain.kind != Kind::kOutputs);
    if (is_fixed ? width != chain.widths[i] : width > chain.widths[i]) return false;
  }
  return true;
}

// To the nearest value, with ties to even.
std::uint32_t ToBf16(float value) {
  if (std::isnan(value)) return 0x7fff;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

// The channel at one of a slice's 16 places. The tensor cores give lane t of four the places 2t,
// 2t + 1, 2t + 8 and 2t + 9. In this order its places in two slices are eight channels in a row,
// so that it reads and writes points and biases 16 bytes at a time.
int Channel(int slice, int place) {
  return 32 * (slice / 2) + 8 * (place % 8 / 2) + 4 * (slice % 2) + 2 * (place / 8) + place % 2;
}

// The same for a pooled layer's outputs: lane i ends with the maximum of channel i of two slices.
int PooledChannel(int slice, int place) {
  return 32 * (slice / 2) + 4 * (place % 8) + 2 * (slice % 2) + place / 8;
}

// Appends weights in the order in which the kernel uses them.
struct Packer {
  std::uint32_t Weight(int layer, int output, int in_slice, int place) const {
    const GpuMlp::Layer& source = layers[layer];
    const int input = chain.Splits(layer) ? place : Channel(in_slice, place);
    if (output >= source.outputs || input >= source.inputs) return 0;
    const float weight = source.weight[output * source.inputs + input];
    const std::uint32_t high = ToBf16(weight);
    const bool is_low = chain.Splits(layer) && in_slice == kFloatSlices - 1;
    return is_low ? ToBf16(weight - std::bit_cast<float>(high << 16)) : high;
  }

  // Four words for each lane: two B fragments of mma.m16n8k16, or one A fragment if pooled.
  void AddPatch(int layer, int out_slice, int in_slice) {
    const bool pools = chain.Pools(layer);
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int word = 0; word < 4; ++word) {
        const int out_place = lane / 4 + 8 * (pools ? word % 2 : word / 2);
        const int in_place = 2 * (lane % 4) + 8 * (pools ? word / 2 : word % 2);
        const int output = (pools ? PooledChannel : Channel)(out_slice, out_place);
        words.push_back(Weight(layer, output, in_slice, in_place) |
                        Weight(layer, output, in_slice, in_place + 1) << 16);
      }
    }
  }

  void AddSlice(int layer, int out_slice) {
    for (int in = 0; in < chain.InSlices(layer); ++in) AddPatch(layer, out_slice, in);
  }

  void AddWideLayers() {
    const int count = chain.OutSlices(1) / kPasses;
    for (int pass = 0; pass < kPasses; ++pass) {
      for (int wide = 0; wide < chain.OutSlices(0); ++wide) {
        AddSlice(0, wide);
        for (int out = 0; out < count; ++out) AddPatch(1, pass * count + out, wide);
      }
    }
  }

  void AddBias(int layer) {
    const GpuMlp::Layer& source = layers[layer];
    for (int i = 0; i < chain.BiasFloats(layer); ++i) {
      const bool exists = source.bias != nullptr && i < source.outputs;
      words.push_back(exists ? std::bit_cast<std::uint32_t>(source.bias[i]) : 0);
    }
  }

  void FinishStage() {
    const int size = chain.StageBytes() / 4;
    words.resize(DivideUp(static_cast<int>(words.size()), size) * size);
  }

  Chain chain;
  Layers layers;
  std::vector<std::uint32_t> words;
};

}  // namespace

std::optional<Plan> Plan::Find(Kind kind, Input input, Layers layers) {
  for (std::size_t i = 0; i < layers.size(); ++i) {
    Require(layers[i].weight != nullptr && layers[i].inputs > 0 && layers[i].outputs > 0,
            "a layer has no weights");
    Require(i == 0 || layers[i].inputs == layers[i - 1].outputs,
            "a layer's inputs are not the outputs of the layer before it");
  }
  for (std::size_t i = 0; i < kChains.size(); ++i) {
    if (kChains[i].kind == kind && kChains[i].input == input && Fits(kChains[i], layers)) {
      return Plan(i, layers.front().inputs, layers.back().outputs);
    }
  }
  return std::nullopt;
}

std::vector<std::uint32_t> Plan::Pack(Layers layers) const {
  const Chain& chain = kChains[index_];
  Packer packer{chain, layers};
  if (chain.IsWide()) packer.AddWideLayers();
  for (int layer = chain.IsWide() ? 2 : 0; layer < chain.Layers(); ++layer) {
    if (chain.Pools(layer)) packer.FinishStage();
    for (int out = 0; out < chain.OutSlices(layer); ++out) packer.AddSlice(layer, out);
  }
  packer.FinishStage();
  for (int layer = 0; layer < chain.Layers(); ++layer) packer.AddBias(layer);
  return packer.words;
}

Arguments Plan::Bind(const GpuMlp::Tiles& tiles, const void* packed, void* out) const {
  const Chain& chain = kChains[index_];
  const bool pools = chain.kind == Kind::kPool;
  Require(tiles.count > 0 && tiles.count / kWarps < std::numeric_limits<std::int32_t>::max(),
          "the number of tiles is out of range");
  Require(tiles.points != nullptr && out != nullptr, "the points or the output are null");
  Require(tiles.owners != nullptr || (!pools && tiles.set_biases == nullptr),
          "pooling and the biases of sets need the tiles' owners");
  Require(tiles.mask == nullptr || pools, "only pooling takes a mask");
  Require(IsAligned(tiles.points, chain.Splits(0) ? sizeof(float) : kVectorBytes) &&
              IsAligned(tiles.set_biases, kVectorBytes) && IsAligned(out, kVectorBytes),
          "the points, the biases or the output are misaligned");
  return {tiles, static_cast<const char*>(packed), out, inputs_, outputs_};
}

}  // namespace frustum::gpu
