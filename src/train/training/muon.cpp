#include "train/training/muon.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

namespace frustum {
namespace {

constexpr double kMomentum = 0.95;
constexpr std::int64_t kMinSide = 16;

// Five Newton-Schulz steps bring all but the tiniest singular values to between 0.7 and 1.2.
at::Tensor Orthogonalize(const at::Tensor& matrix) {
  const bool is_tall = matrix.size(0) > matrix.size(1);
  at::Tensor x = (is_tall ? matrix.t() : matrix) / (matrix.norm() + 1e-12);
  for (int step = 0; step < 5; ++step) {
    const at::Tensor gram = x.mm(x.t());
    x = at::addmm(x, at::addmm(gram, gram, gram, -4.7750, 2.0315), x, 3.4445);
  }
  return is_tall ? x.t() : x;
}

}  // namespace

bool Muon::Suits(const at::Tensor& parameter) {
  return parameter.dim() > 1 && parameter.size(0) >= kMinSide &&
         parameter.numel() / parameter.size(0) >= kMinSide;
}

Muon::Muon(std::vector<at::Tensor> parameters, double weight_decay)
    : parameters_(std::move(parameters)), weight_decay_(weight_decay) {
  for (const at::Tensor& parameter : parameters_) momenta_.push_back(at::zeros_like(parameter));
}

void Muon::Step(const at::Tensor& learning_rate) {
  const c10::NoGradGuard without_gradients;
  const at::Tensor decay = 1 - learning_rate * weight_decay_;
  for (std::size_t k = 0; k < parameters_.size(); ++k) {
    const at::Tensor& parameter = parameters_[k];
    const at::Tensor& momentum = momenta_[k].mul_(kMomentum).add_(parameter.grad());
    const at::Tensor direction =
        Orthogonalize(parameter.grad().add(momentum, kMomentum).flatten(1));
    const auto longer_side = static_cast<double>(std::max(direction.size(0), direction.size(1)));
    parameter.mul_(decay).addcmul_(direction.reshape_as(parameter), learning_rate,
                                   -0.2 * std::sqrt(longer_side));
    parameter.mutable_grad().reset();
  }
}

}  // namespace frustum
