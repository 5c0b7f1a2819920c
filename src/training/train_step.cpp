#include "training/train_step.hpp"

#include <ATen/ops/stack.h>

namespace frustum {
namespace {

// The parameters that Muon trains, or the others.
std::vector<at::Tensor> ParametersFor(bool muon, const Weights& weights,
                                      const TrainOptions& options) {
  std::vector<at::Tensor> parameters = weights.Parameters();
  std::erase_if(parameters, [&](const at::Tensor& parameter) {
    return muon != (options.optimizer == "muon" && Muon::Suits(parameter));
  });
  return parameters;
}

}  // namespace

TrainStep::TrainStep(const Weights& weights, const TrainOptions& options, Loss loss,
                     Reporter& reporter)
    : parameters_(weights.Parameters()),
      loss_(std::move(loss)),
      learning_rate_(parameters_.at(0).new_zeros({})),
      adamw_(ParametersFor(/*muon=*/false, weights, options), options.weight_decay),
      muon_(ParametersFor(/*muon=*/true, weights, options), options.weight_decay),
      graph_([this] { Compute(); }, weights.GetDevice(), reporter) {}

void TrainStep::Run(double learning_rate, bool can_replay) {
  learning_rate_.fill_(learning_rate);
  if (can_replay) {
    graph_.Run();
  } else {
    Compute();
  }
}

void TrainStep::Compute() {
  // A recording that failed half way leaves gradients that were never computed.
  for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
  std::vector<at::Tensor> values;
  names_.clear();
  for (const LossTerm& term : loss_()) {
    names_.push_back(term.name);
    values.push_back(term.value);
  }
  const at::Tensor stacked = at::stack(values);
  stacked.sum().backward();
  adamw_.Step(learning_rate_);
  muon_.Step(learning_rate_);
  values_ = stacked.detach();
}

}  // namespace frustum
