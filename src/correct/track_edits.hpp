#pragma once

#include <span>

#include "correct/edits_file.hpp"
#include "results/result_tracks.hpp"

namespace frustum {

/// Makes an object a kept one that a person has checked.
void MarkChecked(FrameObject& object);

/// Applies the edits, in their order, to all the frames of a run. Throws an InputError if they were
/// made for other results, or name a track that is not there.
void ApplyTrackEdits(const TrackEdits& edits, std::span<ResultFrame> frames, Reporter& reporter);

}  // namespace frustum
