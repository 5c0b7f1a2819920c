#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/object.hpp"
#include "track/find_tracks.hpp"

namespace frustum::tracking {

/// What the trackers see of a frame's objects. It adds their classes to `classes` where that lacks
/// them, and the number of each observation's object to `instances`. The frame needs no scan.
/// Throws an OptionError unless it can follow `previous`, which is null for the first frame.
ObservedFrame Observe(const Frame& frame, const FrameObjects& found, const ObservedFrame* previous,
                      const TrackerOptions& options, std::vector<std::string>& classes,
                      std::vector<std::uint16_t>& instances);

}  // namespace frustum::tracking
