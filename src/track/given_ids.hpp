#pragma once

#include <span>

#include "core/reporter.hpp"
#include "track/find_tracks.hpp"

namespace frustum::tracking {

/// Removes the input's ids that are no tracks, and tells `reporter`. Where a frame has an id twice,
/// only its best observation keeps it. An id that jumps from one object to another is removed. So
/// are all of a camera's ids, if many of them are repeated, jump, or last for only one frame.
void SettleGivenIds(std::span<ObservedFrame> frames, const TrackerOptions& options,
                    Reporter& reporter);

}  // namespace frustum::tracking
