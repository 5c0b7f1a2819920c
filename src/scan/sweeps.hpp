#pragma once

#include <optional>
#include <vector>

#include "core/sweep.hpp"
#include "geometry/twist.hpp"

// Makes one scan, at one time, of the sweeps that a frame's LiDARs recorded.

namespace frustum {

/// The main LiDAR's points, then the others' in its frame. Its times count from `frame_seconds`.
/// Times by another clock count from the main sweep's first point.
Sweep MergeSweeps(Sweep main, std::vector<MountedSweep> further, double frame_seconds);

/// Whether the points of one of a merged sweep's LiDARs differ in time.
bool TakesTime(const Sweep& merged);

/// For sweeps that their drivers have deskewed: gives all points of each LiDAR one time.
void TakeAsDeskewed(Sweep& merged);

/// The points where they were at the frame's time, if they stood still.
Scan Deskew(Sweep merged, const Twist& velocity);

}  // namespace frustum
