#pragma once

#include <string>
#include <vector>

#include <Eigen/Core>

namespace frustum {

/// The share of one further LiDAR in a scan.
struct ScanPart {
  std::string lidar;
  std::size_t points = 0;
};

/// One scan in the LiDAR frame, in metres. Points with a NaN or infinity become background.
struct Scan {
  std::vector<Eigen::Vector3f> points;
  std::vector<float> intensities;  ///< One value from 0 to 1 for each point. May be empty.
  /// Where a recording has several LiDARs, the points of these follow the main LiDAR's.
  std::vector<ScanPart> further{};
  /// Set by frustum where it has moved a recording's points. It stands for them as they were.
  std::string recorded_checksum{};
};

}  // namespace frustum
