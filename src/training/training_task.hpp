#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/ranks.hpp"
#include "models/loss_term.hpp"
#include "models/weights.hpp"
#include "training/train_summary.hpp"

namespace frustum {

/// What the loop needs to know of a model and its data.
class TrainingTask {
 public:
  virtual ~TrainingTask() = default;
  virtual const Weights& GetWeights() const = 0;
  /// Comes before each step. A task that returns true has put the next batch where the last one
  /// was, and its loss only queues work on that. On a GPU the step then becomes a CUDA graph, and
  /// the loss is not called again.
  virtual bool LoadBatch() { return false; }
  /// The loss of the next batch, ready for a backward pass.
  virtual std::vector<LossTerm> NextLoss() = 0;
  /// Unset where there is no validation data.
  virtual std::optional<Validation> Validate() const = 0;
  virtual void Save(const std::filesystem::path& path, int step) const = 0;

  // A task that overrides these can be split when memory runs out, and among ranks.

  /// Into how many parts the batch that was loaded can go.
  virtual int MostParts() const { return 1; }
  virtual PartialLoss PartLoss(Part /*part*/) { return {NextLoss()}; }
  /// The ids of a part's samples, each ending in a newline.
  virtual std::string Samples(Part /*part*/) const { return {}; }
};

}  // namespace frustum
