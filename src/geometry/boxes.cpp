#include "geometry/boxes.hpp"

#include <algorithm>

#include "core/upright.hpp"

namespace frustum {

Box2d Intersection(const Box2d& a, const Box2d& b) {
  return {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
          std::min(a.bottom, b.bottom)};
}

Box2d Grown(const Box2d& box, double share) {
  const double du = share * box.Width();
  const double dv = share * box.Height();
  return {box.left - du, box.top - dv, box.right + du, box.bottom + dv};
}

Eigen::Matrix3d TurnAboutY(double angle) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  return Eigen::Matrix3d{{cosine, 0, sine}, {0, 1, 0}, {-sine, 0, cosine}};
}

KittiBox Turned(const KittiBox& box, double angle) {
  KittiBox turned = box;
  turned.bottom_center = TurnAboutY(angle) * box.bottom_center;
  turned.heading = WrapAngle(box.heading + angle);
  return turned;
}

KittiBox Moved(const KittiBox& box, const Transform& target_from_source) {
  KittiBox moved = box;
  moved.bottom_center = target_from_source * box.bottom_center;
  return moved;
}

LidarBox Moved(const LidarBox& box, const Transform& target_from_source) {
  const double yaw = LidarBox{.axes = target_from_source.linear() * box.axes}.Yaw();
  return {target_from_source * box.center, box.size, YawAxes(yaw)};
}

std::array<Eigen::Vector3d, 8> Corners(const KittiBox& box) {
  const Eigen::Matrix3d axes = TurnAboutY(box.heading);
  const Eigen::Vector3d along = axes.col(0) * box.length / 2;
  const Eigen::Vector3d across = axes.col(2) * box.width / 2;
  const Eigen::Vector3d bottom = box.bottom_center;
  const Eigen::Vector3d top = bottom - Eigen::Vector3d(0, box.height, 0);
  return {bottom + along + across, bottom - along + across, bottom - along - across,
          bottom + along - across, top + along + across,    top - along + across,
          top - along - across,    top + along - across};
}

BoxInterior::BoxInterior(const KittiBox& box)
    : box_from_frame_(TurnAboutY(-box.heading)),
      center_(box.Center()),
      half_extents_(box.length / 2, box.height / 2, box.width / 2) {}

std::vector<std::uint32_t> BoxInterior::Select(std::span<const Eigen::Vector3f> points) const {
  // Most points are far away, which one coordinate shows.
  const double reach = half_extents_.matrix().norm();
  std::vector<std::uint32_t> inside;
  for (std::uint32_t i = 0; i < points.size(); ++i) {
    if (std::abs(points[i].x() - center_.x()) <= reach && Contains(points[i].cast<double>())) {
      inside.push_back(i);
    }
  }
  return inside;
}

}  // namespace frustum
