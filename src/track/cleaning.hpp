#pragma once

#include <vector>

#include "track/clip.hpp"

// What tells objects from the detector's mistakes.

namespace frustum::tracking {

/// Whether a tracklet has only one or two boxes, and those are weak. It is never kept, and adds
/// nothing to another, but a reviewer may know an object by it.
bool IsFleeting(const Clip& clip, const Tracklet& tracklet);

/// Where two tracklets are in the same place for most of the lesser one's time, the greater takes
/// the lesser's observations for the frames that it lacks, and the lesser is dropped.
std::vector<Tracklet> MergeDoubles(const Clip& clip, std::vector<Tracklet> tracklets);

/// A tracklet is rejected if it is too short or scores too low to be an object. `period` is the
/// clip's.
Standing StandingByScores(const Clip& clip, const Tracklet& tracklet, double period);

}  // namespace frustum::tracking
