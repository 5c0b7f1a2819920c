#include "core/frames.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/angles.hpp"
#include "core/classes.hpp"

namespace frustum {

std::array<Eigen::Vector3d, 8> CornersInCamera(const LidarBox& box,
                                               const Calibration& calibration) {
  std::array corners = box.Corners();
  for (Eigen::Vector3d& corner : corners) corner = calibration.camera_from_lidar * corner;
  return corners;
}

std::size_t MainView(std::span<const View> views) {
  const auto rank = [](const View& view) {
    constexpr std::string_view kFront = "front";
    const std::string_view name = view.camera;
    for (std::size_t at = 0; at < name.size(); ++at) {
      if (SameClass(name.substr(at, kFront.size()), kFront)) return name.size();
    }
    return std::string_view::npos;
  };
  return std::ranges::min_element(views, {}, rank) - views.begin();
}

ViewGrid::ViewGrid(std::span<const View> views) : order(views.size()) {
  if (views.empty()) return;
  while (columns * columns < views.size()) ++columns;
  const Calibration& main = views[MainView(views)].calibration;
  const Eigen::Matrix3d level_from_lidar =
      main.level_from_camera.linear() * main.camera_from_lidar.linear();
  const auto clockwise = [&](std::size_t k) {
    const Eigen::Vector3d axis =
        level_from_lidar * views[k].calibration.camera_from_lidar.linear().row(2).transpose();
    // With some slack, so that rounding cannot send the main view itself once around.
    return std::fmod(std::atan2(axis.x(), axis.z()) + 2 * kPi + 1e-6, 2 * kPi);
  };
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, clockwise);
  std::ranges::rotate(order, order.end() - static_cast<std::ptrdiff_t>((columns - 1) / 2));
}

}  // namespace frustum
