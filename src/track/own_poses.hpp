#pragma once

#include "track/refine.hpp"

namespace frustum::tracking {

/// The same frames, with poses from their scans in each sequence that starts with none. It reads
/// each frame of those once, and leaves the found objects out of the odometry's map.
FrameSupply WithOwnPoses(std::span<const std::size_t> sequence_sizes, FrameSupply supply);

}  // namespace frustum::tracking
