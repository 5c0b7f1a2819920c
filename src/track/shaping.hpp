#pragma once

#include "track/stretch.hpp"

namespace frustum::tracking {

/// Makes a chain into a track with no id: one class, one size, a smooth path and a heading that
/// never flips. `first_frame` counts within the stretch.
Track ShapeTrack(const Stretch& stretch, const Chain& chain, const TrackerOptions& options);

}  // namespace frustum::tracking
