#include "kernels/softmax.hpp"

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <numbers>

#include "kernels/clones.hpp"

namespace frustum {
namespace {

// For x <= 0, in a form that a compiler can vectorise: 2^n times a Taylor series of the rest.
[[gnu::always_inline]] inline float ExpOfNegative(float x) {
  // What is smaller adds nothing to a sum that holds a 1, and would make slow subnormal products.
  constexpr float kLeast = -50;
  // A sum with this has no fraction, and its last bits are the exponent field of 2^n.
  constexpr float kRounder = 0x1.8p23F + 127;
  constexpr int kFractionBits = 23;
  x = x < kLeast ? kLeast : x;
  const float rounded = x * std::numbers::log2e_v<float> + kRounder;
  const float rest = x - (rounded - kRounder) * std::numbers::ln2_v<float>;
  float series = 1.0F / 720;
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2, 1.0F, 1.0F})
    series = series * rest + term;
  return series * std::bit_cast<float>(std::bit_cast<std::uint32_t>(rounded) << kFractionBits);
}

FRUSTUM_CLONED float Exponentiate(float* values, std::ptrdiff_t count) {
  float largest = values[0];
#pragma omp simd reduction(max : largest) simdlen(16)
  for (std::ptrdiff_t k = 0; k < count; ++k) largest = values[k] > largest ? values[k] : largest;
  float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
  for (std::ptrdiff_t k = 0; k < count; ++k) {
    values[k] = ExpOfNegative(values[k] - largest);
    sum += values[k];
  }
  return sum;
}

}  // namespace

float ExponentiateRow(float* values, std::ptrdiff_t count) { return Exponentiate(values, count); }

}  // namespace frustum
