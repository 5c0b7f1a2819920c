#include "training/training_run.hpp"

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "runtime/heartbeat.hpp"
#include "training/probe.hpp"

namespace frustum {
namespace {

void CheckData(Checkpoint& checkpoint, const std::string& data, bool may_differ) {
  if (data == checkpoint.identity.data) return;
  if (!may_differ) {
    throw Error(
        fmt::format("{} was trained or validated on other scenes, objects or weights: give "
                    "the same data flags, or --new-data to go on with these",
                    checkpoint.origin.string()));
  }
  checkpoint.progress.best.reset();
}

}  // namespace

TrainingRun::TrainingRun(const std::filesystem::path& out, const RunControl& control,
                         Reporter& reporter)
    : control_(control),
      reporter_(reporter),
      folder_(out, control.resume, *control.ranks),
      context_{.ranks = control.ranks,
               .stops_on_signals = control.stops_on_signals,
               .drill = control.drill} {
  Heartbeat::ClaimFolder();
  context_.checkpoint = ReadCheckpoint(folder_.Checkpoints(), Once());
  if (const Checkpoint* checkpoint = Resumed()) {
    Once().Note(fmt::format("Resuming from step {}, in {}", checkpoint->progress.step,
                            checkpoint->origin.string()));
  } else if (control.resume) {
    Once().Note("No checkpoint yet: starting afresh");
  }
}

int TrainingRun::FirstStep() const {
  if (control_.probe) return FirstProbedStep(*control_.probe);
  return Resumed() != nullptr ? Resumed()->progress.step : 0;
}

TrainSummary TrainingRun::Train(TrainingTask& task, const TrainOptions& options,
                                RunIdentity identity) {
  context_.identity = std::move(identity);
  if (context_.checkpoint)
    CheckData(*context_.checkpoint, context_.identity.data, control_.new_data);
  if (control_.probe) {
    RunProbe(task, *control_.probe, context_);
    return {};
  }
  const int others = control_.ranks->Global().count - 1;
  Once().Note(fmt::format("{} parameters on {}{}, {} steps of {} samples",
                          task.GetWeights().ParameterCount(), task.GetWeights().GetDevice().Name(),
                          others > 0 ? fmt::format(" and {} more ranks", others) : "",
                          options.steps, options.batch));
  if (control_.ranks->IsFirst()) WriteFile(folder_.ConfigPath(), context_.identity.config);
  return frustum::Train(task, options, folder_, reporter_, std::move(context_));
}

}  // namespace frustum
