#pragma once

#include "track/clip.hpp"

namespace frustum::tracking {

/// Makes a tracklet into a track with no id: one class, one size, a smooth path and a heading that
/// never flips. `first_frame` counts within the clip.
Track ShapeTrack(const Clip& clip, const Tracklet& tracklet, Guesses guesses);

}  // namespace frustum::tracking
