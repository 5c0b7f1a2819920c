#pragma once

#include <filesystem>
#include <vector>

#include "frustum/calibration.hpp"

namespace frustum {

/// A spinning LiDAR with x forward, y left and z up. The defaults are near KITTI's HDL-64E.
struct LidarModel {
  int beams = 64;
  /// In degrees. The first and last are those of the outer beams; the beams between are spread
  /// evenly from one value to the next.
  std::vector<double> elevations{2.0, -8.6, -24.4};
  int azimuth_steps = 2000;  ///< Firings a turn.
  double height = 1.73;      ///< Above the road, in metres.
  double max_range = 80;
  double range_noise = 0.015;  ///< The standard deviation, in metres.
  double dropout = 0.03;       ///< The chance that a return is lost, on any surface.

  /// In radians.
  double Elevation(int beam) const;
};

/// A level pinhole camera that looks along the LiDAR's x. The defaults are near KITTI's.
struct CameraModel {
  int width = 1242;
  int height = 375;
  std::vector<double> focal_length{721.5, 721.5};
  std::vector<double> principal_point{609.6, 172.9};
  std::vector<double> position{0.27, 0, -0.08};  ///< In the LiDAR frame.
};

struct Rig {
  LidarModel lidar;
  CameraModel camera;

  void Check() const;
  Calibration GetCalibration() const;
};

/// Reads a rig file. What it leaves out keeps its default.
Rig ReadRig(const std::filesystem::path& path);

void WriteRig(const std::filesystem::path& path, Rig rig);

}  // namespace frustum
