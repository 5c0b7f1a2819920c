#pragma once

#include <span>
#include <string>

#include "track/find_tracks.hpp"
#include "track/refiner_coding.hpp"

namespace frustum::tracking {

/// Gives a track what the refiner made of its sample, and settles whether it is kept. A track of a
/// class that the refiner does not know keeps its class, and its standing by the scores.
void ApplyRefinement(const TrackSample& sample, const Refinement& refined,
                     std::span<const std::string> classes, const TrackerOptions& options,
                     Track& track);

}  // namespace frustum::tracking
