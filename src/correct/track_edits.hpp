#pragma once

#include <map>
#include <set>
#include <span>

#include "correct/edits_file.hpp"
#include "results/result_tracks.hpp"

namespace frustum {

/// Makes an object a kept one that a person has checked.
void MarkChecked(FrameObject& object);

/// The tracks that were extended into a frame, by the frame's id. Such a box is a guess until the
/// scan has borne it out: see DropEmptyGuesses().
using GuessedTracks = std::map<std::string, std::set<int>>;

/// Applies the edits, in their order, to all the frames of a run. Throws an InputError if they were
/// made for other results, or name a track that is not there.
GuessedTracks ApplyTrackEdits(const TrackEdits& edits, std::span<ResultFrame> frames,
                              Reporter& reporter);

}  // namespace frustum
