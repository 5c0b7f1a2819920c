#include "propose/bonnet.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "core/angles.hpp"
#include "core/classes.hpp"
#include "frustum/projector.hpp"
#include "scan/ground.hpp"

namespace frustum {
namespace {

constexpr std::array<std::string_view, 4> kVehicleClasses{"Car", "Van", "Truck", "Bus"};
// Of the image's height. Detectors end a box a few pixels short of the edge.
constexpr double kBonnetEdgeShare = 0.03;
constexpr double kLeastBonnetDip = Radians(5);
constexpr int kBonnetStrips = 8;

bool IsShapedLikeBonnet(const Box2d& box, const Box2d& image, const Calibration& calibration) {
  if (box.bottom < image.bottom - kBonnetEdgeShare * image.Height() ||
      box.Width() < 2 * box.Height())
    return false;
  const Eigen::Vector2d top((box.left + box.right) / 2, box.top);
  const Eigen::Vector3d ray =
      calibration.level_from_camera.linear() * Projector(calibration).PointAt(top, 100);
  return ray.normalized().y() > std::sin(kLeastBonnetDip);
}

// The y, which points down, that all but a few points are above. Reflections lie deeper.
float FloorOf(std::span<const FrustumPoint> points) {
  std::vector<float> depths;
  depths.reserve(points.size());
  for (const FrustumPoint& point : points) depths.push_back(point[kY]);
  const auto floor = depths.begin() + std::ssize(depths) / 20;
  std::ranges::nth_element(depths, floor, std::greater());
  return *floor;
}

}  // namespace

void NoteBonnet(const Frustum& frustum, const Detection& upright, const Box2d& image,
                FrustumOrigin& origin) {
  const auto is_class = [&](std::string_view name) { return SameClass(name, upright.class_name); };
  if (std::ranges::none_of(kVehicleClasses, is_class)) return;
  const auto points = std::span(frustum.points).first(origin.scan_indices.size());
  if (points.empty() || !IsShapedLikeBonnet(upright.box, image, origin.calibration)) return;
  const float road = FloorOf(points) - static_cast<float>(kLeastRaisedHeight);
  for (const FrustumPoint& point : points) {
    const int strip =
        std::clamp(static_cast<int>((point[kDu] + 1) / 2 * kBonnetStrips), 0, kBonnetStrips - 1);
    origin.bonnet_strips.push_back(static_cast<std::uint8_t>(point[kY] < road ? 1 << strip : 0));
  }
}

bool IsOwnVehicle(const FrustumOrigin& origin, std::span<const float> foreground,
                  const LidarBox& box) {
  const std::vector<std::uint8_t>& bonnet_strips = origin.bonnet_strips;
  if (bonnet_strips.empty()) return false;
  std::bitset<kBonnetStrips> filled;
  for (std::size_t i = 0; i < bonnet_strips.size(); ++i) {
    if (foreground[i] > kForegroundThreshold) filled |= bonnet_strips[i];
  }
  const Eigen::Vector3d camera = origin.calibration.camera_from_lidar.inverse().translation();
  const Eigen::Vector3d offset = (box.axes.transpose() * (camera - box.center)).cwiseAbs();
  const bool is_under_camera = 2 * offset.x() < box.size.x() && 2 * offset.y() < box.size.y();
  return is_under_camera || 2 * filled.count() < kBonnetStrips;
}

}  // namespace frustum
