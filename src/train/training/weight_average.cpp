#include "train/training/weight_average.hpp"

#include <ATen/ops/_foreach_lerp.h>

namespace frustum {

WeightAverage::WeightAverage(const Weights& weights, double share, int earlier_updates)
    : share_(share), updates_(earlier_updates) {
  if (share == 0) return;
  for (const auto& [name, tensor] : weights.Tensors()) {
    averages_.push_back(tensors_.emplace_back(tensor.detach()).clone());
  }
}

void WeightAverage::Update() {
  if (!tensors_.empty()) at::_foreach_lerp_(averages_, tensors_, 1 / (1 + share_ * updates_++));
}

void WeightAverage::Swap() {
  for (std::size_t k = 0; k < tensors_.size(); ++k) {
    const at::Tensor own = tensors_[k].clone();
    tensors_[k].copy_(averages_[k]);
    averages_[k].copy_(own);
  }
}

}  // namespace frustum
