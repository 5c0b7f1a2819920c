#pragma once

#include <vector>

#include "track/stretch.hpp"

// What tells objects from the detector's mistakes.

namespace frustum::tracking {

/// Where two chains are in the same place for most of the lesser one's time, the greater takes the
/// lesser's observations for the frames that it lacks, and the lesser is dropped.
std::vector<Chain> MergeDoubles(const Stretch& stretch, std::vector<Chain> chains);

/// Whether a chain is too short or scores too low to be an object. One with a given id never is.
bool IsNoise(const Stretch& stretch, const Chain& chain, const TrackerOptions& options);

}  // namespace frustum::tracking
