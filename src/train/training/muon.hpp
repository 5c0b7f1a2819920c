#pragma once

#include <vector>

#include <ATen/core/Tensor.h>

namespace frustum {

/// Muon (Jordan et al. 2024): each weight matrix moves along its momentum with all singular values
/// made equal. Steps are scaled to the size of AdamW's (Liu et al. 2025), so both share a rate.
class Muon {
 public:
  /// Whether a parameter is a matrix of enough rows and columns. AdamW is for the others.
  static bool Suits(const at::Tensor& parameter);

  Muon(std::vector<at::Tensor> parameters, double weight_decay);

  /// Applies the gradients, which every parameter must have, and clears them. The rate is on the
  /// parameters' device.
  void Step(const at::Tensor& learning_rate);

  /// Its state, in the parameters' order.
  const std::vector<at::Tensor>& Momenta() const { return momenta_; }

 private:
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> momenta_;
  double weight_decay_;
};

}  // namespace frustum
