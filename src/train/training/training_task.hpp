#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "core/ranks.hpp"
#include "train/models/loss_term.hpp"
#include "train/models/weights.hpp"
#include "train/training/train_summary.hpp"

namespace frustum {

/// Which batches a task's process draws.
struct TaskShare {
  Part rank;
  int first_step = 0;
  int threads = 1;  ///< All that the process may use.

  /// This rank's samples of a batch. Throws an OptionError if a rank would have under `least`.
  int SamplesOf(int batch, int least) const {
    RequireOption(
        batch >= least * rank.count, "train.batch", batch,
        fmt::format("at least {} for {} ranks, which share it", least * rank.count, rank.count));
    return rank.Size(batch);
  }
  /// On a CPU, drawing a batch costs far less than training on it, and LibTorch has the cores.
  int LoaderThreads(at::Device place) const {
    return std::clamp(place.is_cpu() ? threads / 8 : threads - 1, 1, 16);
  }
};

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
