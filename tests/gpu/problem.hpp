#pragma once

#include <cstdint>
#include <vector>

#include "gpu/backend.hpp"

namespace frustum::gpu {

struct Shape {
  GpuMlp::Kind kind;
  GpuMlp::Input input;
  std::vector<int> widths;  ///< The inputs, then each layer's outputs.
};

/// A random MLP with random tiles, all of which a test may then change.
struct Problem {
  Problem(Shape its_shape, std::vector<std::int64_t> its_owners);

  void DrawSetBiases();
  std::vector<GpuMlp::Layer> Layers() const;

  /// By plain loops in double.
  std::vector<double> Expected() const;
  /// Fails the test if anything is written just before or after the output.
  std::vector<double> Run(Backend& backend) const;

  Shape shape;
  std::vector<std::int64_t> owners;
  std::int64_t sets = 1;
  std::vector<std::vector<float>> weights;
  std::vector<std::vector<float>> biases;
  std::vector<float> points;       ///< Exact in bf16 if that is the input.
  std::vector<std::uint8_t> mask;  ///< Empty for none.
  std::vector<float> set_biases;   ///< Empty for none.
};

/// The largest difference, as a part of the largest expected magnitude. Infinite unless the sizes
/// and the places of NaNs agree.
double RelativeError(const std::vector<double>& actual, const std::vector<double>& expected);

}  // namespace frustum::gpu
