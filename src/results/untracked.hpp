#pragma once

#include "results/output_folder.hpp"

// Tracking replaces a folder's results. The results that it starts from are moved to the
// subfolder `untracked`, so that tracking can run again, and inference can resume. Files are only
// renamed, and a later call finishes what a killed one began. The folder's lock must be held.

namespace frustum {

/// Moves the results and their summary there, unless the folder is already a tracked one.
void MoveForTracking(const OutputFolder& output, Reporter& reporter);

/// Removes the tracked results and their summary, but leaves the folder a tracked one.
void RemoveTrackedResults(const OutputFolder& output, Reporter& reporter);

/// Undoes MoveForTracking(), if that has run.
void PutBackUntracked(const OutputFolder& output, Reporter& reporter);

}  // namespace frustum
