#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "train/models/loss_term.hpp"
#include "train/models/weights.hpp"
#include "train/training/adamw.hpp"
#include "train/training/muon.hpp"
#include "train/training/rank_sum.hpp"
#include "train/training/step_graph.hpp"
#include "train/training/train_options.hpp"

namespace frustum {

/// One update of a network: the loss, its gradients, their sum over the ranks, and the optimisers.
/// A step whose loss or gradient is not finite changes no weight, which the device decides by
/// itself and every rank alike.
class TrainStep {
 public:
  struct Loss {
    std::function<PartialLoss(Part)> of;  ///< A part of this rank's batch.
    int most_parts = 1;
  };

  /// `weights` must outlive it.
  TrainStep(const Weights& weights, const TrainOptions& options, Loss loss, Reporter& reporter,
            const Ranks& ranks = Ranks::Alone(), GraphMaker make_graph = MakeCudaGraph);

  /// `can_replay` says that the loss reads the same tensors at every step, as StepGraph needs.
  /// Where memory runs out, this and all later batches go in twice as many parts.
  void Run(double learning_rate, bool can_replay);

  /// Whether the steps have become a graph.
  bool IsCaptured() const { return first_graph_->IsCaptured(); }
  const std::vector<std::string_view>& Names() const { return names_; }
  /// On the device: the latest step's terms, and then 1 if it was taken or 0 if it was skipped.
  const at::Tensor& Outcome() const { return outcome_; }
  /// The weights and the optimisers' tensors.
  NamedTensors State() const;

 private:
  void Backward();
  void Update();
  void Try(bool can_replay);
  void SplitFurther();
  void ResetGraphs();

  const Weights& weights_;
  Loss loss_;
  Reporter& reporter_;
  const Ranks& ranks_;
  GraphMaker make_graph_;
  RankSum rank_sum_;
  bool uses_muon_;
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> buffers_;
  AdamW adamw_;
  Muon muon_;
  int parts_ = 1;
  bool is_updating_ = false;
  std::vector<std::string_view> names_;
  // These keep their memory, since graphs and plain runs may take turns.
  at::Tensor learning_rate_;
  at::Tensor earlier_buffers_;
  at::Tensor sums_;  // All that the ranks add up: the gradients, the buffers and the terms.
  at::Tensor outcome_;
  // By itself a process has the whole step in the first.
  std::unique_ptr<StepGraph> first_graph_;
  std::unique_ptr<StepGraph> update_graph_;
};

}  // namespace frustum
