#pragma once

#include <span>
#include <vector>

#include "track/tracker.hpp"

namespace frustum::tracking {

/// For a recording with no poses: the motion over flat ground under which most objects stand still,
/// as `world_from_level` for each frame. It drifts, and in dense traffic it follows the traffic, so
/// it serves only to tell which box is which.
std::vector<Transform> EstimatePoses(std::span<const ObservedFrame> frames);

}  // namespace frustum::tracking
