#include "train/training/step_graph.hpp"

#include <optional>
#include <string>

#include "train/runtime/failure.hpp"

namespace frustum {
namespace {

// cuDNN and cuBLAS choose their algorithms and get their memory in the first runs.
constexpr int kWarmUpRuns = 3;

std::string FirstLineOf(const std::exception& error) {
  const std::string message = error.what();
  return message.substr(0, message.find('\n'));
}

}  // namespace

StepGraph::StepGraph(std::function<void()> work, std::unique_ptr<DeviceGraph> graph,
                     Reporter& reporter)
    : work_(std::move(work)), graph_(std::move(graph)), reporter_(reporter) {}

void StepGraph::Run(bool can_replay) {
  if (graph_ && can_replay && warm_ups_ == kWarmUpRuns && !is_captured_) Capture();
  if (!graph_ || !can_replay) {
    work_();
  } else if (is_captured_) {
    graph_->Replay();
  } else {
    graph_->WarmUp(work_);
    ++warm_ups_;
  }
}

// A capture runs nothing, so a failure leaves the weights as they were.
void StepGraph::Capture() {
  std::optional<std::string> fault;
  graph_->BeginCapture();
  try {
    work_();
  } catch (const std::exception& error) {
    fault = FirstLineOf(error);
  }
  try {
    graph_->EndCapture();
  } catch (const std::exception& error) {
    throw CaptureError(fault.value_or(FirstLineOf(error)));
  }
  is_captured_ = !fault;
  if (!fault) return;
  graph_.reset();
  reporter_.Warn("the step cannot be a CUDA graph, so training is slower: " + *fault);
}

}  // namespace frustum
