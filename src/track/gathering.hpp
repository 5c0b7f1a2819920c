#pragma once

#include <span>
#include <string_view>

#include "scan/point_grid.hpp"
#include "track/find_tracks.hpp"
#include "track/track_sample.hpp"

// Gathers a track's sample from the frames that it passes through.

namespace frustum::tracking {

/// The refiner's number for a class, or -1.
int RefinerClass(std::string_view name);

/// `box` as seen from `from`. Both are upright.
RelativeBox RelativeTo(const LidarBox& from, const LidarBox& box);

/// Marks the states whose views are pooled: mostly observed ones, evenly spread.
void ChoosePooledStates(Track& track);

/// At most kMostViewPoints of the points around a box, most of them on the object. The choice does
/// not depend on their order in the scan. `instance` is the object's, or 0.
std::vector<SamplePoint> GatherPoints(const PointGrid& grid, const LidarBox& box, const Scan& scan,
                                      std::span<const std::uint16_t> point_instances,
                                      std::uint16_t instance);

/// Of a track whose guesses are settled, with the views of those of its states that remain.
TrackSample MakeSample(const Track& track, std::string_view class_name,
                       std::vector<TrackView> views, std::span<const double> seconds);

}  // namespace frustum::tracking
