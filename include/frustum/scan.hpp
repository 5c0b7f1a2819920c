#pragma once

#include <vector>

#include <Eigen/Core>

namespace frustum {

/// One scan in the LiDAR frame, in metres. Points with a NaN or infinity become background.
struct Scan {
  std::vector<Eigen::Vector3f> points;
  std::vector<float> intensities;  ///< One value from 0 to 1 for each point. May be empty.
};

}  // namespace frustum
