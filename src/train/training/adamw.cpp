#include "train/training/adamw.hpp"

#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

namespace frustum {

AdamW::AdamW(std::vector<at::Tensor> parameters, double weight_decay)
    : parameters_(std::move(parameters)),
      step_count_(parameters_.at(0).new_zeros({})),
      weight_decay_(weight_decay) {
  for (const at::Tensor& parameter : parameters_) {
    first_moments_.push_back(at::zeros_like(parameter));
    second_moments_.push_back(at::zeros_like(parameter));
  }
}

void AdamW::Step(double learning_rate) { Step(step_count_.new_full({}, learning_rate)); }

void AdamW::Step(const at::Tensor& learning_rate) {
  const c10::NoGradGuard without_gradients;
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_) {
    // The kernel wants the parameter's very strides, also in dimensions of size 1.
    gradients.push_back(
        parameter.grad().contiguous().as_strided(parameter.sizes(), parameter.strides()));
    parameter.mutable_grad().reset();
  }
  const std::vector<at::Tensor> steps(parameters_.size(), step_count_.add_(1));
  at::_fused_adamw_(parameters_, gradients, first_moments_, second_moments_, {}, steps,
                    learning_rate,
                    /*beta1=*/0.9, /*beta2=*/0.999, weight_decay_, /*eps=*/1e-8, /*amsgrad=*/false,
                    /*maximize=*/false);
}

}  // namespace frustum
