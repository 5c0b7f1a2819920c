#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <Eigen/Core>

#include "frustum/calibration.hpp"

namespace frustum {

/// One scan in the LiDAR frame, in metres. Points that are not finite count as background.
struct PointCloud {
  std::vector<Eigen::Vector3f> points;
  std::vector<float> intensities;  ///< In 0..1, one for each point; or empty.
};

/// 8-bit colour pixels, row by row from the top.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> rgb;

  bool IsEmpty() const { return rgb.empty(); }
};

/// What the sensors saw at one moment.
struct Scene {
  std::string id;
  PointCloud cloud;
  Image image;  ///< May be empty: the points then have no colour.
  Calibration calibration;
};

}  // namespace frustum
