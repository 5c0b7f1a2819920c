#include "train/training/trainer.hpp"

#include <mutex>
#include <utility>

#include <ATen/Context.h>
#include <c10/core/DeviceGuard.h>

#include "core/options.hpp"
#include "core/random.hpp"
#include "report/training_page.hpp"
#include "train/runtime/heartbeat.hpp"
#include "train/runtime/stop_signals.hpp"
#include "train/training/drilled_loss.hpp"
#include "train/training/run_keeper.hpp"
#include "train/training/train_step.hpp"
#include "train/training/weight_average.hpp"

namespace frustum {
namespace {

// How many steps a GPU takes before the host looks at their losses.
constexpr std::size_t kUnreadSteps = 32;

class Loop {
 public:
  Loop(TrainingTask& task, const TrainOptions& options, RunFolder& folder, Reporter& reporter,
       TrainContext context)
      : task_(task),
        options_(options),
        folder_(folder),
        reporter_(reporter),
        context_(std::move(context)),
        progress_(context_.checkpoint ? context_.checkpoint->progress : TrainProgress()),
        keeper_(folder, context_.ranks->IsFirst(), reporter),
        page_(folder.MetricsPath(), reporter),
        update_(task.GetWeights(), options,
                {[this](Part part) { return DrilledLoss(task_, part, fault_); }, task.MostParts()},
                reporter, *context_.ranks),
        average_(task.GetWeights(), options.average, progress_.step) {}

  TrainSummary Run() {
    try {
      TakeSteps();
    } catch (const Error& error) {
      WritePage(fmt::format("Failed: {}", error.what()));
      throw;
    } catch (const std::exception&) {
      if (context_.on_fault) context_.on_fault();
      throw;
    }
    WritePage(summary_.stop_signal != 0 ? "Stopped: go on with --resume" : "Finished");
    summary_.steps = progress_.step;
    summary_.best_step = progress_.best_step;
    summary_.best = progress_.best;
    return summary_;
  }

 private:
  struct UnreadStep {
    int step = 0;
    at::Tensor outcome;
    std::string samples;
  };

  void TakeSteps() {
    if (context_.stops_on_signals) CatchStopSignals();
    reporter_.Progress("Training", 0, options_.steps, "");
    if (keeper_.Writes()) folder_.RewindLog(progress_.log_size, progress_.step);
    if (context_.checkpoint) Resume(*context_.checkpoint);
    context_.checkpoint.reset();
    while (progress_.step < options_.steps && summary_.stop_signal == 0) {
      TakeStep();
      keeper_.RequireFolder([this] { return MakeCheckpoint(); });
      if (context_.stops_on_signals && progress_.step < options_.steps) {
        summary_.stop_signal = context_.ranks->Max(TakeStopSignal());
      }
      progress_.validates = IsDue(options_.validate_every) || progress_.step == options_.steps;
      const bool saved = IsCheckpointDue() && SaveCheckpoint();
      Report(saved);
      reporter_.Progress("Training", progress_.step, options_.steps, detail_);
    }
    if (progress_.IsDiverging()) FailDiverged();
    keeper_.RequireSaved(progress_.step, [this] { return MakeCheckpoint(); });
  }

  bool IsDue(int every) const { return every > 0 && progress_.step % every == 0; }

  bool IsCheckpointDue() const {
    return progress_.validates || summary_.stop_signal != 0 || IsDue(options_.checkpoint_every) ||
           (options_.checkpoint_minutes > 0 && keeper_.Minutes() >= options_.checkpoint_minutes);
  }

  void Resume(const Checkpoint& checkpoint) {
    Import(checkpoint.tensors, State(), checkpoint.origin);
    keeper_.Resume(progress_.step);
    progress_.validates = progress_.validates || progress_.step == options_.steps;
    Report(/*saves_models=*/true);
  }

  void TakeStep() {
    const int step = progress_.step + 1;
    Heartbeat::Enter("loading a batch", step);
    const bool can_replay = LoadBatch();
    std::string samples = task_.Samples({});
    Heartbeat::Enter(kTraining, step, samples);
    SeedDropout(step);
    fault_ = context_.drill.At(step);
    const bool was_captured = update_.IsCaptured();
    update_.Run(options_.LearningRate(progress_.step),
                can_replay && (!fault_ || fault_ == Fault::kCapture));
    if (update_.IsCaptured() && !was_captured && keeper_.Writes()) {
      reporter_.Note(fmt::format("From step {} on, each step is a CUDA graph", step));
    }
    average_.Update();
    progress_.step = step;
    unread_.push_back({step, update_.Outcome().clone(), std::move(samples)});
    if (unread_.size() == kUnreadSteps || update_.Outcome().is_cpu()) ReadSteps();
  }

  // A bad sample ends the run, but costs it no step.
  bool LoadBatch() {
    try {
      return task_.LoadBatch();
    } catch (const InputError& error) {
      if (progress_.step == 0) throw;
      progress_.validates = false;
      SaveCheckpoint();
      throw Error(fmt::format("{}. {}", error.what(), keeper_.DescribeSaved()));
    }
  }

  void SeedDropout(int step) const {
    at::Generator generator = at::globalContext().defaultGenerator(task_.GetWeights().Place());
    const std::scoped_lock lock(generator.mutex());
    generator.set_current_seed(
        Random({static_cast<std::uint64_t>(options_.seed), static_cast<std::uint64_t>(step),
                static_cast<std::uint64_t>(context_.ranks->Global().index)})
            .Bits());
  }

  // Waits for the device.
  void ReadSteps() {
    for (UnreadStep& unread : std::exchange(unread_, {})) {
      const at::Tensor outcome = unread.outcome.cpu();
      const std::span values(outcome.const_data_ptr<float>(), outcome.numel());
      if (values.back() != 0) {
        progress_.AddLoss(update_.Names(), values);
        continue;
      }
      const Failure failure{"a loss or gradient that is not finite", std::string(kTraining),
                            unread.step, std::move(unread.samples)};
      failure.AppendTo(RunFolder::FailuresPath(folder_.Root()));
      progress_.AddSkip(unread.step);
      if (std::ssize(progress_.skipped_steps) > options_.max_skipped) FailDiverged();
      if (keeper_.Writes()) reporter_.Warn("skipped a step: " + failure.Describe());
    }
  }

  NamedTensors State() const {
    NamedTensors state = update_.State();
    const std::vector<std::string> names = task_.GetWeights().Names();
    for (std::size_t k = 0; k < average_.Averages().size(); ++k) {
      state["average/" + names[k]] = average_.Averages()[k];
    }
    return state;
  }

  Checkpoint MakeCheckpoint() const {
    Checkpoint checkpoint{context_.identity, progress_, Export(State())};
    checkpoint.progress.seconds += watch_.Seconds();
    checkpoint.progress.log_size = folder_.LogSize();
    return checkpoint;
  }

  // Returns false for weights that are not fit to replace the saved ones.
  bool SaveCheckpoint() {
    ReadSteps();
    if (progress_.IsDiverging()) return false;
    if (!keeper_.Writes()) return true;
    Heartbeat::Enter("saving", progress_.step);
    if (!AreFinite(State())) FailDiverged();
    keeper_.SaveCheckpoint(MakeCheckpoint());
    return true;
  }

  // All that follows a step's checkpoint, and that a resumed run therefore does again.
  void Report(bool saves_models) {
    if (progress_.validates || IsDue(options_.log_every)) LogLoss();
    if (!saves_models) return;
    average_.Swap();
    // A scheduler leaves little time after its signal.
    if (progress_.validates && summary_.stop_signal == 0) Validate();
    SaveModel(folder_.LastModelPath());
    average_.Swap();
    WritePage("Not finished: this page is written again at each checkpoint");
  }

  void WritePage(std::string state) {
    if (!keeper_.Writes() || !folder_.IsInPlace()) return;
    page_.Write({.state = std::move(state),
                 .step = progress_.step,
                 .steps = options_.steps,
                 .best_step = progress_.best ? progress_.best_step : 0,
                 .best = progress_.best ? progress_.best->text : "",
                 .config = context_.identity.config});
  }

  void LogLoss() {
    ReadSteps();
    Metrics metrics = progress_.TakeLoss();
    if (metrics.empty()) return;
    summary_.loss = metrics[0].second;
    metrics.emplace_back("learning_rate", options_.LearningRate(progress_.step - 1));
    metrics.emplace_back("seconds", progress_.seconds + watch_.Seconds());
    keeper_.Log(progress_.step, metrics);
    detail_ = fmt::format("loss {:.3f}", summary_.loss);
  }

  // On every rank, so that none looks stalled while it waits for another.
  void Validate() {
    Heartbeat::Enter("validation", progress_.step);
    std::optional<Validation> validation;
    try {
      validation = task_.Validate();
    } catch (const std::exception& error) {
      if (!IsOutOfMemory(error)) throw;
      reporter_.Warn(fmt::format("out of memory in validation: step {} has none", progress_.step));
      if (progress_.best) return;
    }
    const bool is_best =
        !validation || !progress_.best || validation->score > progress_.best->score;
    if (is_best && SaveModel(folder_.BestModelPath())) {
      progress_.best_step = progress_.step;
      progress_.best = validation;
    }
    if (!validation) return;
    keeper_.Log(progress_.step, validation->metrics);
    reporter_.Note(fmt::format("Step {}: {}{}{}", progress_.step, validation->text,
                               is_best ? " (best)" : "", validation->details));
  }

  bool SaveModel(const std::filesystem::path& path) {
    Heartbeat::Enter("saving", progress_.step);
    return keeper_.SaveModel(path, [&](const auto& file) { task_.Save(file, progress_.step); });
  }

  [[noreturn]] void FailDiverged() const {
    throw Error(fmt::format(
        "training diverged by step {}: the loss or the weights are not finite, in {} recent steps. "
        "{}. Try a lower train.learning_rate",
        progress_.step, progress_.skipped_steps.size(), keeper_.DescribeSaved()));
  }

  TrainingTask& task_;
  const TrainOptions& options_;
  RunFolder& folder_;
  Reporter& reporter_;
  TrainContext context_;
  TrainProgress progress_;
  RunKeeper keeper_;
  TrainingPage page_;
  TrainStep update_;
  WeightAverage average_;
  std::optional<Fault> fault_;
  std::vector<UnreadStep> unread_;
  Stopwatch watch_;
  TrainSummary summary_;
  std::string detail_;
};

}  // namespace

void TrainContext::Check(const TrainOptions& options) const {
  options.Check();
  const int first_step = checkpoint ? checkpoint->progress.step : 0;
  RequireOption(options.steps >= first_step, "train.steps", options.steps,
                fmt::format("at least the {} that the checkpoint has", first_step));
  const std::string start = fmt::format("{} {} {}", first_step, identity.data, identity.config);
  if (ranks->Gather(start)[0] != start) {
    throw Error(
        "the ranks differ in their data, config or checkpoint: they need the same flags, "
        "and a file system that they share");
  }
}

TrainSummary Train(TrainingTask& task, const TrainOptions& options, RunFolder& folder,
                   Reporter& reporter, TrainContext context) {
  context.Check(options);
  const c10::DeviceGuard on_device(task.GetWeights().Place());
  return Loop(task, options, folder, reporter, std::move(context)).Run();
}

}  // namespace frustum
