#include "train/training/train_step.hpp"

#include <algorithm>

#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>

#include "frustum/error.hpp"
#include "train/runtime/failure.hpp"

namespace frustum {
namespace {

// The parameters that Muon trains, or the others.
std::vector<at::Tensor> ParametersFor(bool muon, bool uses_muon, const Weights& weights) {
  std::vector<at::Tensor> parameters = weights.Parameters();
  std::erase_if(parameters, [&](const at::Tensor& parameter) {
    return muon != (uses_muon && Muon::Suits(parameter));
  });
  return parameters;
}

// Views of the start of `flat`, in the shapes of `tensors`. `flat` moves on past them.
std::vector<at::Tensor> TakeViews(at::Tensor& flat, const std::vector<at::Tensor>& tensors) {
  std::vector<at::Tensor> views;
  views.reserve(tensors.size());
  std::int64_t first = 0;
  for (const at::Tensor& tensor : tensors) {
    views.push_back(
        flat.as_strided(tensor.sizes(), tensor.strides(), flat.storage_offset() + first));
    first += tensor.numel();
  }
  flat = flat.slice(0, first);
  return views;
}

void Overwrite(const std::vector<at::Tensor>& tensors, at::Tensor flat) {
  if (!tensors.empty()) at::_foreach_copy_(tensors, TakeViews(flat, tensors));
}

}  // namespace

TrainStep::TrainStep(const Weights& weights, const TrainOptions& options, Loss loss,
                     Reporter& reporter, const Ranks& ranks, GraphMaker make_graph)
    : weights_(weights),
      loss_(std::move(loss)),
      reporter_(reporter),
      ranks_(ranks),
      make_graph_(std::move(make_graph)),
      rank_sum_(ranks, weights.Place()),
      uses_muon_(options.optimizer == "muon"),
      parameters_(weights.Parameters()),
      buffers_(weights.Buffers()),
      adamw_(ParametersFor(/*muon=*/false, uses_muon_, weights), options.weight_decay),
      muon_(ParametersFor(/*muon=*/true, uses_muon_, weights), options.weight_decay),
      learning_rate_(parameters_.at(0).new_zeros({})),
      earlier_buffers_(learning_rate_.new_empty({0})),
      sums_(learning_rate_.new_empty({0})),
      outcome_(learning_rate_.new_empty({0})) {
  ResetGraphs();
}

void TrainStep::ResetGraphs() {
  const Device& device = weights_.GetDevice();
  update_graph_ = std::make_unique<StepGraph>([this] { Update(); }, make_graph_(device), reporter_);
  first_graph_ = std::make_unique<StepGraph>(
      [this] {
        Backward();
        if (!ranks_.AreLaunched()) Update();
      },
      make_graph_(device), reporter_);
}

void TrainStep::Run(double learning_rate, bool can_replay) {
  learning_rate_.fill_(learning_rate);
  if (!buffers_.empty()) at::cat_out(earlier_buffers_, buffers_);
  while (true) {
    try {
      Try(can_replay);
      return;
    } catch (const CaptureError&) {
      throw;  // Whatever its reason, this process can no longer train.
    } catch (const std::exception& error) {
      // An update that has begun cannot be taken back.
      if (is_updating_ || !IsOutOfMemory(error)) throw;
    }
    SplitFurther();
  }
}

void TrainStep::Try(bool can_replay) {
  first_graph_->Run(can_replay);
  if (!ranks_.AreLaunched()) return;
  is_updating_ = true;
  rank_sum_.Run(sums_);
  update_graph_->Run(can_replay);
  is_updating_ = false;
}

void TrainStep::SplitFurther() {
  if (parts_ >= loss_.most_parts) {
    throw Error(
        fmt::format("out of memory on {}, even with the batch in {} parts: try a smaller "
                    "model or fewer points, or free the device",
                    weights_.GetDevice().Name(), parts_));
  }
  parts_ = std::min(2 * parts_, loss_.most_parts);
  reporter_.Warn(fmt::format("out of memory on {}: each batch now goes in {} parts",
                             weights_.GetDevice().Name(), parts_));
  Overwrite(buffers_, earlier_buffers_);
  ResetGraphs();
}

void TrainStep::Backward() {
  is_updating_ = false;
  // A pass that failed half way leaves gradients behind.
  for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
  at::Tensor terms;
  for (int part = 0; part < parts_; ++part) {
    const PartialLoss loss = loss_.of({part, parts_});
    std::vector<at::Tensor> values;
    names_.clear();
    for (const LossTerm& term : loss.terms) {
      names_.push_back(term.name);
      values.push_back(term.value);
    }
    const at::Tensor shares = at::stack(values) * loss.share;
    shares.sum().backward();
    terms = part == 0 ? shares.detach() : terms + shares.detach();
  }
  std::vector<at::Tensor> pieces;
  pieces.reserve(parameters_.size() + 2);
  for (const at::Tensor& parameter : parameters_) {
    const at::Tensor& gradient = parameter.grad();
    pieces.push_back((gradient.defined() ? gradient : at::zeros_like(parameter)).flatten());
  }
  if (!buffers_.empty()) pieces.push_back(at::cat(buffers_) / ranks_.Global().count);
  pieces.push_back(terms);
  at::cat_out(sums_, pieces);
}

void TrainStep::Update() {
  is_updating_ = true;
  const c10::NoGradGuard without_gradients;
  // A gradient whose square overflows would spoil AdamW's moments for good.
  const at::Tensor is_sound = sums_.dot(sums_).isfinite();
  const at::Tensor taken = is_sound.to(at::kFloat);
  at::Tensor rest = sums_.masked_fill_(is_sound.logical_not(), 0);
  const std::vector<at::Tensor> gradients = TakeViews(rest, parameters_);
  for (std::size_t k = 0; k < gradients.size(); ++k) parameters_[k].mutable_grad() = gradients[k];
  const at::Tensor rate = learning_rate_ * taken;
  adamw_.Step(rate);
  muon_.Step(rate);

  const std::int64_t count = earlier_buffers_.numel();
  Overwrite(buffers_, at::where(is_sound, rest.slice(0, 0, count), earlier_buffers_));
  at::cat_out(outcome_, {rest.slice(0, count), taken.unsqueeze(0)});
  is_updating_ = false;
}

NamedTensors TrainStep::State() const {
  NamedTensors state{{"adamw.steps", adamw_.StepCount()}};
  std::size_t adamw_index = 0;
  std::size_t muon_index = 0;
  for (const auto& [name, tensor] : weights_.Tensors()) {
    state["weights/" + name] = tensor;
    if (!tensor.requires_grad()) continue;
    if (uses_muon_ && Muon::Suits(tensor)) {
      state["muon.momentum/" + name] = muon_.Momenta()[muon_index++];
    } else {
      state["adamw.first/" + name] = adamw_.FirstMoments()[adamw_index];
      state["adamw.second/" + name] = adamw_.SecondMoments()[adamw_index++];
    }
  }
  return state;
}

}  // namespace frustum
