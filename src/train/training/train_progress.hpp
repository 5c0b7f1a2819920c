#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "train/training/train_summary.hpp"

namespace frustum {

/// All that the loop knows beside its tensors. The data order, the augmentation, dropout and the
/// learning rate follow from the step.
struct TrainProgress {
  int step = 0;  ///< Steps taken.
  /// Whether that step is to be validated. A checkpoint comes before the step's log and validation,
  /// so that a failure in those costs no training.
  bool validates = false;
  int best_step = 0;
  std::optional<Validation> best;
  Metrics loss_sums;  ///< Of each term, over the `loss_steps` since the last log.
  int loss_steps = 0;
  std::vector<int> skipped_steps;  ///< Within the last kSkipWindow.
  double seconds = 0;
  std::uint64_t log_size = 0;

  void AddLoss(std::span<const std::string_view> names, std::span<const float> values);
  /// The means since the last call, the total first. Empty if there was no step to count.
  Metrics TakeLoss();

  void AddSkip(int skipped_step);
  /// Two skips in a row point at the weights rather than at a batch.
  bool IsDiverging() const;
};

}  // namespace frustum
