#pragma once

#include <filesystem>

#include "results/finished_run.hpp"

namespace frustum {

struct CorrectOptions {
  std::filesystem::path results;
  /// An edits file, or labels in any form that `--label-dir` reads.
  std::filesystem::path with;
  std::filesystem::path out;
  DataOverrides overrides{};  ///< Its `label_frame` and `class_map` also apply to the labels.
  bool report = true;
  bool redo = false;  ///< Replaces any corrections in `out`, and sets its edited files aside.
};

/// Writes results that have exactly a person's boxes, and the points in them. `out` must be new or
/// empty, or hold earlier corrections of the same scans. `results` is not changed.
RunSummary CorrectResults(const CorrectOptions& options, Reporter& reporter);

}  // namespace frustum
