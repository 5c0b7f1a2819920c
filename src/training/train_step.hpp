#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "models/loss_term.hpp"
#include "models/weights.hpp"
#include "training/adamw.hpp"
#include "training/muon.hpp"
#include "training/step_graph.hpp"
#include "training/train_options.hpp"

namespace frustum {

/// One update of a network: the loss, its gradients and the optimisers.
class TrainStep {
 public:
  using Loss = std::function<std::vector<LossTerm>()>;

  /// `weights` must outlive it.
  TrainStep(const Weights& weights, const TrainOptions& options, Loss loss, Reporter& reporter);

  /// `can_replay` says that the loss reads the same tensors at every step, as StepGraph needs.
  void Run(double learning_rate, bool can_replay);

  /// The latest step's terms, whose values stay on the device.
  const std::vector<std::string_view>& Names() const { return names_; }
  const at::Tensor& Values() const { return values_; }

 private:
  void Compute();

  std::vector<at::Tensor> parameters_;
  Loss loss_;
  at::Tensor learning_rate_;
  AdamW adamw_;
  Muon muon_;
  std::vector<std::string_view> names_;
  at::Tensor values_;
  StepGraph graph_;
};

}  // namespace frustum
