#pragma once

#include <functional>

#include "core/reporter.hpp"
#include "train/runtime/fault_drill.hpp"
#include "train/training/checkpoint.hpp"
#include "train/training/run_folder.hpp"
#include "train/training/train_options.hpp"
#include "train/training/train_summary.hpp"
#include "train/training/training_task.hpp"

namespace frustum {

struct TrainContext {
  const Ranks* ranks = &Ranks::Alone();
  RunIdentity identity;  ///< For the checkpoints.
  /// Where to go on from. The task's batches must start at its step.
  std::optional<Checkpoint> checkpoint;
  bool stops_on_signals =
      false;  ///< Whether to call CatchStopSignals(), and save and stop for one.
  FaultDrill drill;
  std::function<void()> on_fault;  ///< As in RunControl.

  /// Throws unless a run of these options can start. Every rank calls it.
  void Check(const TrainOptions& options) const;
};

/// Trains, and keeps checkpoints and the latest and the best model in `folder`. Without validation
/// the latest counts as the best. More steps that are not finite than the options allow end the run
/// with an error. A file that cannot be written is a warning until the run's end.
TrainSummary Train(TrainingTask& task, const TrainOptions& options, RunFolder& folder,
                   Reporter& reporter, TrainContext context = {});

}  // namespace frustum
