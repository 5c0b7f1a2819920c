#pragma once

#include <filesystem>

#include "train/training/run_control.hpp"
#include "train/training/trainer.hpp"

namespace frustum {

/// What the runs of all models share: it claims the folder and reads its checkpoint, and later
/// checks that the run is the checkpoint's, and trains.
class TrainingRun {
 public:
  /// `control` must outlive it.
  TrainingRun(const std::filesystem::path& out, const RunControl& control, Reporter& reporter);

  /// Null for a run that starts afresh.
  const Checkpoint* Resumed() const {
    return context_.checkpoint ? &*context_.checkpoint : nullptr;
  }
  /// For what every rank would say alike.
  Reporter& Once() { return control_.ranks->IsFirst() && !control_.probe ? reporter_ : silent_; }
  /// Where the task's batches are to start.
  int FirstStep() const;

  TrainSummary Train(TrainingTask& task, const TrainOptions& options, RunIdentity identity);

 private:
  void CheckData(Checkpoint& checkpoint);
  void WriteConfig();

  const RunControl& control_;
  Reporter& reporter_;
  Reporter silent_;
  RunFolder folder_;
  TrainContext context_;
};

}  // namespace frustum
