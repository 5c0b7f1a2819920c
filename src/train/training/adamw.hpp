#pragma once

#include <vector>

#include <ATen/core/Tensor.h>

namespace frustum {

/// AdamW (Loshchilov and Hutter 2019) through LibTorch's fused kernel, with PyTorch's betas.
class AdamW {
 public:
  AdamW(std::vector<at::Tensor> parameters, double weight_decay);

  /// Applies the gradients, which every parameter must have, and clears them.
  void Step(double learning_rate);
  /// The same with a rate on the parameters' device, which a CUDA graph reads afresh each time.
  void Step(const at::Tensor& learning_rate);

  /// Its state. The moments are in the parameters' order.
  const std::vector<at::Tensor>& FirstMoments() const { return first_moments_; }
  const std::vector<at::Tensor>& SecondMoments() const { return second_moments_; }
  const at::Tensor& StepCount() const { return step_count_; }

 private:
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> first_moments_;
  std::vector<at::Tensor> second_moments_;
  at::Tensor step_count_;
  double weight_decay_;
};

}  // namespace frustum
