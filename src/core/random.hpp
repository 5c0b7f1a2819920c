#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "core/angles.hpp"

namespace frustum {

/// SplitMix64's finaliser (Steele, Lea and Flood, 2014): a one-to-one scramble of 64 bits.
constexpr std::uint64_t MixBits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// A stream of random numbers that depends on its keys alone, such as {seed, purpose, sample}, so
/// that work gives the same result on any thread and in any order. The distributions of <random>
/// differ between standard libraries, and its good engines are too slow to seed for each sample.
class Random {
 public:
  Random(std::initializer_list<std::uint64_t> keys) {
    for (const std::uint64_t key : keys) state_ = MixBits(Bits() ^ key);
  }

  std::uint64_t Bits() { return MixBits(state_ += 0x9e3779b97f4a7c15); }

  /// Uniform in [0, 1).
  double Uniform() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  double Uniform(double low, double high) { return low + (high - low) * Uniform(); }
  /// Uniform in [-limit, limit).
  double Symmetric(double limit) { return Uniform(-limit, limit); }
  /// Uniform over 0 ... count - 1.
  std::size_t Index(std::size_t count) { return Bits() % count; }
  bool Chance(double probability) { return Uniform() < probability; }

  double Normal(double mean, double deviation) {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return mean + deviation * radius * std::cos(2 * kPi * Uniform());
  }

  template <typename Item>
  void Shuffle(std::vector<Item>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Index(i)]);
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace frustum
