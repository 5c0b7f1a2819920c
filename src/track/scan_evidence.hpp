#pragma once

#include <span>

#include "track/tracked_frame.hpp"

// What the scans along a track say of it. There is a support for each of the track's states.

namespace frustum::tracking {

/// Settles the guessed states that the scans bear out, going outwards from the observations until
/// the object's points give out. The others stay guesses. `seconds` has the time of each state.
void ConfirmGuesses(Track& track, std::span<const PointSupport> supports,
                    std::span<const double> seconds, const RefinementOptions& options);

/// Moves each face of a track's boxes, one for each view, outwards as far as the object's points
/// reach past it. So they hold a car's mirrors, as the labels of most data sets do.
void GrowToPoints(std::span<const TrackView> views, const RefinementOptions& options,
                  std::span<RelativeBox> boxes);

}  // namespace frustum::tracking
