// The primitives that concern one thread alone.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/gpu_primitives.hpp"

namespace frustum::gpu {
namespace {

// To eight significant bits, with ties to even.
std::uint32_t Round(float value) {
  if (std::isnan(value)) return 0x7fff;
  int exponent = 0;
  const float digits = std::nearbyint(256 * std::frexp(value, &exponent));
  return std::bit_cast<std::uint32_t>(std::ldexp(digits, exponent - 8)) >> 16;
}

}  // namespace

void Raise(float* global, float value) {
  const std::uint32_t bits = value <= 0 ? 0 : std::bit_cast<std::uint32_t>(value);
  *global = std::bit_cast<float>(std::max(std::bit_cast<std::uint32_t>(*global), bits));
}

void PretendToStore(std::uint32_t /*word*/) {}

int LowestBit(std::uint32_t bits) { return std::countr_zero(bits); }

float Max(float a, float b) {
  return std::isunordered(a, b) ? std::numeric_limits<float>::quiet_NaN() : std::max(a, b);
}

std::uint32_t RoundPair(float first, float second) { return Round(first) | Round(second) << 16; }

std::uint32_t RoundPairAfterRelu(float first, float second) {
  return RoundPair(Max(0, first), Max(0, second));
}

float FromPair(std::uint32_t pair, int index) {
  return std::bit_cast<float>((pair >> (16 * index)) << 16);
}

}  // namespace frustum::gpu
