#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/simd.hpp"

namespace frustum {

/// An affine map's weights, padded with zeros and laid out as Multiply() reads them fastest.
class PackedLayer {
 public:
  /// `weight` is outputs x inputs.
  PackedLayer(const float* weight, std::ptrdiff_t inputs, std::ptrdiff_t outputs)
      : inputs_(inputs),
        outputs_(outputs),
        panels_(inputs * PaddedOutputs()),
        rows_(outputs * PaddedInputs()) {
    for (std::ptrdiff_t j = 0; j < outputs; ++j) {
      std::copy_n(weight + j * inputs, inputs, &rows_[j * PaddedInputs()]);
      float* column = &panels_[j / kPanel * kPanel * inputs + j % kPanel];
      for (std::ptrdiff_t k = 0; k < inputs; ++k) column[k * kPanel] = weight[j * inputs + k];
    }
  }

  std::ptrdiff_t Inputs() const { return inputs_; }
  std::ptrdiff_t Outputs() const { return outputs_; }
  std::ptrdiff_t PaddedInputs() const { return PadToPanels(inputs_); }
  std::ptrdiff_t PaddedOutputs() const { return PadToPanels(outputs_); }
  /// The padded weights of one output.
  const float* Row(std::ptrdiff_t output) const { return &rows_[output * PaddedInputs()]; }

  // `x`, `y` and their gradients `dx` and `dy` have `rows` padded rows.

  void Forward(const float* x, std::ptrdiff_t rows, const float* padded_bias,
               Product::Finish finish, float* y) const {
    Multiply({rows,
              inputs_,
              PaddedOutputs(),
              {x, PaddedInputs()},
              {panels_.data(), kPanel, kPanel * inputs_},
              padded_bias,
              finish},
             y);
  }

  void Backward(const float* dy, std::ptrdiff_t rows, Product::Finish finish, float* dx) const {
    Multiply({rows,
              outputs_,
              PaddedInputs(),
              {dy, PaddedOutputs()},
              {rows_.data(), PaddedInputs()},
              nullptr,
              finish},
             dx);
  }

  /// Adds to the gradients of the weights, outputs x padded inputs, and of the padded bias.
  void AddGradients(const float* x, const float* dy, std::ptrdiff_t rows, float* weight,
                    float* bias) const {
    constexpr float kOne = 1;
    constexpr Product::Finish kAdd = Product::Finish::kAdd;
    const Product::Left transposed{dy, 1, PaddedOutputs()};
    Multiply({outputs_, rows, PaddedInputs(), transposed, {x, PaddedInputs()}, nullptr, kAdd},
             weight);
    Multiply({1, rows, PaddedOutputs(), {&kOne, 0, 0}, {dy, PaddedOutputs()}, nullptr, kAdd}, bias);
  }

 private:
  std::ptrdiff_t inputs_;
  std::ptrdiff_t outputs_;
  std::vector<float> panels_;  // The transpose, one panel of outputs after another.
  std::vector<float> rows_;
};

}  // namespace frustum
