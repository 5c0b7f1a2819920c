#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/lidar_box.hpp"

// What the modules share about frames and their views.

namespace frustum {

/// The name of a camera that its rig does not name.
inline constexpr std::string_view kUnnamedCamera = "camera";
inline constexpr std::size_t kMaxCameras = 64;
inline constexpr std::size_t kMaxObjectsPerScene = 10'000;

/// The corners of a box of the LiDAR frame, in a camera's frame.
std::array<Eigen::Vector3d, 8> CornersInCamera(const LidarBox& box, const Calibration& calibration);

/// The view that pictures are turned by: the one whose camera has the shortest name with `front` in
/// it, or else the first.
std::size_t MainView(std::span<const View> views);

/// How to lay the views out in a grid. They go clockwise around the vehicle, row by row, with the
/// main view in the middle of the first row.
struct ViewGrid {
  explicit ViewGrid(std::span<const View> views);

  std::size_t columns = 1;
  std::vector<std::size_t> order;
};

}  // namespace frustum
