#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <Eigen/Core>

#include "frustum/calibration.hpp"

namespace frustum {

/// One scan in the LiDAR frame, in metres. Points with a NaN or infinity become background.
struct Scan {
  std::vector<Eigen::Vector3f> points;
  std::vector<float> intensities;  ///< One value from 0 to 1 for each point. May be empty.
};

/// An image with three bytes for each pixel (red, green, blue), stored row by row from the top.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> rgb;

  bool IsEmpty() const { return rgb.empty(); }
};

/// What a LiDAR and one camera saw at one moment.
struct Scene {
  std::string id;
  Scan cloud;
  Image image;  ///< May be empty: the points then have no colour.
  Calibration calibration;
};

}  // namespace frustum
