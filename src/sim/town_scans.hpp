#pragma once

#include "core/labelled_scan.hpp"
#include "core/random.hpp"
#include "formats/calibration/rig_file.hpp"

namespace frustum::sim {

/// A random town as a random LiDAR sees it, within `half_view` of its x axis. The LiDAR may be on a
/// mast, or be several that were merged. The scan may show its own vehicle, and have stray points.
/// The objects' classes are RoadClasses().
LabelledScan SimulateTownScan(double half_view, Random random,
                              const std::optional<LidarModel>& lidar = {});

}  // namespace frustum::sim
