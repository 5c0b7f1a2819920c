#include "train/training/training_run.hpp"

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "train/runtime/heartbeat.hpp"
#include "train/training/probe.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Before a file that the user may still want is replaced.
void KeepCopy(const fs::path& path, Reporter& reporter) {
  const std::string bytes = ReadFile(path, SIZE_MAX);
  fs::path copy = path;
  for (int number = 1; fs::exists(copy); ++number) {
    copy.replace_filename(
        fmt::format("{}-old{}{}", path.stem().string(), number, path.extension().string()));
  }
  WriteFile(copy, bytes, Durability::kSynced);
  reporter.Note(
      fmt::format("Keeping the earlier {} as {}", path.filename().string(), copy.string()));
}

}  // namespace

TrainingRun::TrainingRun(const std::filesystem::path& out, const RunControl& control,
                         Reporter& reporter)
    : control_(control),
      reporter_(reporter),
      folder_(out, control.resume, *control.ranks),
      context_{.ranks = control.ranks,
               .stops_on_signals = control.stops_on_signals,
               .drill = control.drill,
               .on_fault = control.on_fault} {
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

void TrainingRun::CheckData(Checkpoint& checkpoint) {
  if (context_.identity.data == checkpoint.identity.data) return;
  if (!control_.new_data) {
    throw Error(
        fmt::format("{} was trained or validated on other scenes, objects or weights: give "
                    "the same data flags, or --new-data to go on with these",
                    checkpoint.origin.string()));
  }
  checkpoint.progress.best.reset();
  if (control_.ranks->IsFirst() && fs::exists(folder_.BestModelPath()))
    KeepCopy(folder_.BestModelPath(), reporter_);
}

void TrainingRun::WriteConfig() {
  const fs::path path = folder_.ConfigPath();
  if (fs::exists(path)) {
    const std::string text = ReadFile(path, SIZE_MAX);
    if (text == context_.identity.config) return;
    if (Resumed() == nullptr || text != Resumed()->identity.config) KeepCopy(path, reporter_);
  }
  WriteFile(path, context_.identity.config);
}

TrainSummary TrainingRun::Train(TrainingTask& task, const TrainOptions& options,
                                RunIdentity identity) {
  context_.identity = std::move(identity);
  if (control_.probe) {
    RunProbe(task, *control_.probe, context_);
    return {};
  }
  context_.Check(options);
  if (context_.checkpoint) CheckData(*context_.checkpoint);
  const int others = control_.ranks->Global().count - 1;
  Once().Note(fmt::format("{} parameters on {}{}, {} steps of {} samples",
                          task.GetWeights().ParameterCount(), task.GetWeights().GetDevice().Name(),
                          others > 0 ? fmt::format(" and {} more ranks", others) : "",
                          options.steps, options.batch));
  if (control_.ranks->IsFirst()) WriteConfig();
  return frustum::Train(task, options, folder_, reporter_, std::move(context_));
}

}  // namespace frustum
