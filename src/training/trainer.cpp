#include "training/trainer.hpp"

#include <cmath>
#include <utility>

#include <ATen/Context.h>
#include <c10/core/DeviceGuard.h>
#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "frustum/error.hpp"
#include "training/train_step.hpp"
#include "training/weight_average.hpp"

namespace frustum {
namespace {

// Sums loss terms on the device, so that a step never waits for the host.
class LossMeter {
 public:
  void Add(const std::vector<std::string_view>& names, const at::Tensor& values) {
    if (steps_++ > 0) {
      sums_ += values;
      return;
    }
    sums_ = values.clone();
    names_.clear();
    for (const std::string_view name : names) names_.push_back(fmt::format("loss/{}", name));
  }

  // The means since the last call, the total first.
  Metrics Take() {
    const at::Tensor means = sums_.cpu() / std::exchange(steps_, 0);
    Metrics metrics{{"loss", means.sum().item<double>()}};
    for (std::int64_t i = 0; i < means.size(0); ++i) {
      metrics.emplace_back(names_[i], means[i].item<double>());
    }
    return metrics;
  }

 private:
  std::vector<std::string> names_;
  at::Tensor sums_;
  int steps_ = 0;
};

class Loop {
 public:
  Loop(TrainingTask& task, const TrainOptions& options, RunFolder& folder, Reporter& reporter)
      : task_(task),
        options_(options),
        folder_(folder),
        reporter_(reporter),
        update_(
            task.GetWeights(), options, [&task] { return task.NextLoss(); }, reporter),
        average_(task.GetWeights(), options.average) {}

  TrainSummary Run() {
    ReportProgress();
    while (step_ < options_.steps) {
      TakeStep();
      const bool saves = IsDue(options_.validate_every);
      if (saves || IsDue(options_.log_every)) LogLoss();
      if (saves) {
        average_.Swap();
        SaveAndValidate();
        average_.Swap();
      }
      ReportProgress();
    }
    return summary_;
  }

 private:
  bool IsDue(int every) const { return step_ % every == 0 || step_ == options_.steps; }

  void TakeStep() {
    const bool can_replay = task_.LoadBatch();
    update_.Run(options_.LearningRate(step_++), can_replay);
    average_.Update();
    meter_.Add(update_.Names(), update_.Values());
  }

  void LogLoss() {
    Metrics metrics = meter_.Take();
    summary_.loss = metrics[0].second;
    if (!std::isfinite(summary_.loss)) FailDiverged();
    metrics.emplace_back("learning_rate", options_.LearningRate(step_ - 1));
    metrics.emplace_back("seconds", watch_.Seconds());
    Log(metrics);
    detail_ = fmt::format("loss {:.3f}", summary_.loss);
  }

  void SaveAndValidate() {
    if (!task_.GetWeights().AreFinite()) FailDiverged();
    task_.Save(folder_.LastModelPath(), step_);
    saved_step_ = step_;

    const std::optional<Validation> validation = task_.Validate();
    const bool is_best = !validation || !summary_.best || validation->score > summary_.best->score;
    if (is_best) {
      task_.Save(folder_.BestModelPath(), step_);
      summary_.best_step = step_;
      summary_.best = validation;
    }
    if (!validation) return;
    Log(validation->metrics);
    reporter_.Note(fmt::format("Step {}: {}{}", step_, validation->text, is_best ? " (best)" : ""));
  }

  void Log(const Metrics& metrics) {
    if (!folder_.Log(step_, metrics) && !std::exchange(log_has_failed_, true)) {
      reporter_.Warn(
          fmt::format("{}: cannot write; training goes on", folder_.MetricsPath().string()));
    }
  }

  void ReportProgress() { reporter_.Progress("Training", step_, options_.steps, detail_); }

  [[noreturn]] void FailDiverged() const {
    const std::string kept =
        saved_step_ == 0
            ? "No model was saved"
            : fmt::format("{} holds step {}", folder_.LastModelPath().string(), saved_step_);
    throw Error(
        fmt::format("training diverged by step {}: the loss or the weights are not finite. {}. "
                    "Try a lower train.learning_rate",
                    step_, kept));
  }

  TrainingTask& task_;
  const TrainOptions& options_;
  RunFolder& folder_;
  Reporter& reporter_;
  TrainStep update_;
  WeightAverage average_;
  LossMeter meter_;
  Stopwatch watch_;
  TrainSummary summary_;
  std::string detail_;
  int step_ = 0;  // Steps taken.
  int saved_step_ = 0;
  bool log_has_failed_ = false;
};

}  // namespace

TrainSummary Train(TrainingTask& task, const TrainOptions& options, RunFolder& folder,
                   Reporter& reporter) {
  options.Check();
  const c10::DeviceGuard on_device(task.GetWeights().Place());
  at::manual_seed(options.seed);  // For dropout.
  return Loop(task, options, folder, reporter).Run();
}

}  // namespace frustum
