#pragma once

#include <span>

#include "report/html.hpp"
#include "results/result_tracks.hpp"

namespace frustum {

/// A sequence's map has the place and the heading of its first scan, with z up.
Transform MapFromWorld(const FrameSource& source, const ResultFrame& first);

/// The tracks of a run from above, with a picture for each of its first few sequences.
std::string FormatTrackMaps(const FrameSource& source, const TrackingSummary& tracking,
                            std::span<const ResultFrame> frames);

}  // namespace frustum
