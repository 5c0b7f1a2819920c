#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include <Eigen/Core>

#include "engine/layers/packed_matrix.hpp"

// The arithmetic of a product in bf16, for processors that have none.

namespace frustum {

inline float RoundToBf16(float value) { return static_cast<float>(Eigen::bfloat16(value)); }

class RoundedMatrix : public PackedMatrix {
 public:
  explicit RoundedMatrix(LayerWeights layer) : depth_(layer.shape.Depth()) {
    std::ranges::transform(layer.weights, layer.weights.begin(), RoundToBf16);
    exact_ = PackInFp32(layer);
  }

  std::ptrdiff_t BlockRows() const override { return exact_->BlockRows(); }
  void Multiply(const float* in, std::ptrdiff_t rows, float* out) const override {
    std::vector<float> rounded(rows * depth_);
    std::transform(in, in + rounded.size(), rounded.begin(), RoundToBf16);
    exact_->Multiply(rounded.data(), rows, out);
  }

 private:
  std::ptrdiff_t depth_;
  std::unique_ptr<PackedMatrix> exact_;
};

inline std::unique_ptr<PackedMatrix> PackWithRounding(const LayerWeights& layer) {
  return std::make_unique<RoundedMatrix>(layer);
}

}  // namespace frustum
