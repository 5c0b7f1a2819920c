#pragma once

#include <optional>
#include <vector>

#include <Eigen/Core>

#include "formats/calibration/rig_file.hpp"

namespace frustum::sim {

/// A spinning LiDAR whose scans are like this one, which has z up and may be a sector: as high
/// above the ground, as dense, and with its beams spread alike. Unset if the scan has too few
/// points or no ground, or if its origin is not the sensor's.
std::optional<LidarModel> FitLidar(const std::vector<Eigen::Vector3f>& points);

}  // namespace frustum::sim
