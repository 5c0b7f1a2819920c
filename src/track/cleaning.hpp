#pragma once

#include <vector>

#include "track/clip.hpp"

// What tells objects from the detector's mistakes.

namespace frustum::tracking {

/// Where two tracklets are in the same place for most of the lesser one's time, the greater takes
/// the lesser's observations for the frames that it lacks, and the lesser is dropped.
std::vector<Tracklet> MergeDoubles(const Clip& clip, std::vector<Tracklet> tracklets);

/// Whether a tracklet is too short or scores too low to be an object. One with a given id never is.
/// `period` is the clip's.
bool IsNoise(const Clip& clip, const Tracklet& tracklet, double period);

}  // namespace frustum::tracking
