#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "models/loss_term.hpp"
#include "models/weights.hpp"
#include "training/run_folder.hpp"
#include "training/train_options.hpp"
#include "training/train_summary.hpp"

namespace frustum {

/// What the loop needs to know of a model and its data.
class TrainingTask {
 public:
  virtual ~TrainingTask() = default;
  virtual const Weights& GetWeights() const = 0;
  /// Comes before each step. A task that returns true has put the next batch where the last one
  /// was, and its NextLoss() only queues work on that. On a GPU the step then becomes a CUDA graph,
  /// and NextLoss() is not called again.
  virtual bool LoadBatch() { return false; }
  /// The loss of the next batch, ready for a backward pass.
  virtual std::vector<LossTerm> NextLoss() = 0;
  /// Unset where there is no validation data.
  virtual std::optional<Validation> Validate() const = 0;
  virtual void Save(const std::filesystem::path& path, int step) const = 0;
};

/// Trains, and keeps the latest and the best model in `folder`. Without validation the latest
/// counts as the best. A loss that is not finite ends the run with an error, and replaces no model.
TrainSummary Train(TrainingTask& task, const TrainOptions& options, RunFolder& folder,
                   Reporter& reporter);

}  // namespace frustum
