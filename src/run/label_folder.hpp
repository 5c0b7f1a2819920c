#pragma once

#include <optional>
#include <vector>

#include "run/label_recording.hpp"
#include "run/recording_outcome.hpp"

namespace frustum {

/// If `data` is a folder of recordings, labels each into a folder of its own in `out`, and lists
/// them all there. Otherwise it does nothing. A recording that fails is named and skipped, unless
/// all do. The ranks take whole recordings, but share one that would keep the others waiting.
std::optional<std::vector<RecordingOutcome>> LabelFolder(const RunOptions& options,
                                                         Reporter& reporter);

}  // namespace frustum
