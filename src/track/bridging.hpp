#pragma once

#include <vector>

#include "track/clip.hpp"

namespace frustum::tracking {

/// Joins tracklets that end to tracklets that start later, where the motion of each leads to the
/// other.
std::vector<Tracklet> Bridge(const Clip& clip, std::vector<Tracklet> tracklets);

}  // namespace frustum::tracking
