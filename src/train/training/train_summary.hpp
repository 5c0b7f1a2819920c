#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "train/training/run_folder.hpp"

namespace frustum {

struct Validation {
  double score = 0;  ///< Higher is better.
  Metrics metrics;
  std::string text;     ///< The main figures, in one line.
  std::string details;  ///< Further lines for the user, each starting with a newline.
};

struct TrainSummary {
  double loss = 0;  ///< The mean over the last steps.
  int best_step = 0;
  std::optional<Validation> best;
  std::vector<SkippedScene> skipped;
  int steps = 0;             ///< Those taken, before a resume too.
  int stop_signal = 0;       ///< The signal that stopped the run early, if one did.
  std::string comparison{};  ///< After tuning, a table of the scores before and after.
};

}  // namespace frustum
