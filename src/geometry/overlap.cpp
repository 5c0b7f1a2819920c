#include "geometry/overlap.hpp"

#include <algorithm>
#include <array>

#include "geometry/boxes.hpp"

namespace frustum {
namespace {

// Each of four clips adds one corner, or with rounding at most as many as there are.
struct Polygon {
  std::array<Eigen::Vector2d, 64> corners;
  std::size_t count = 0;

  void Add(const Eigen::Vector2d& corner) { corners[count++] = corner; }
  const Eigen::Vector2d& After(std::size_t i) const { return corners[i + 1 == count ? 0 : i + 1]; }
};

// One step of Sutherland and Hodgman's clipping: the part where sign * point[axis] <= limit.
void Clip(const Polygon& polygon, int axis, double sign, double limit, Polygon& kept) {
  kept.count = 0;
  for (std::size_t i = 0; i < polygon.count; ++i) {
    const Eigen::Vector2d& from = polygon.corners[i];
    const Eigen::Vector2d& to = polygon.After(i);
    const double from_excess = sign * from[axis] - limit;
    const double to_excess = sign * to[axis] - limit;
    if (from_excess <= 0) kept.Add(from);
    if ((from_excess <= 0) != (to_excess <= 0)) {
      kept.Add(from + (to - from) * (from_excess / (from_excess - to_excess)));
    }
  }
}

double Area(const Polygon& polygon) {
  double twice = 0;
  for (std::size_t i = 0; i < polygon.count; ++i) {
    const Eigen::Vector2d& next = polygon.After(i);
    twice += polygon.corners[i].x() * next.y() - polygon.corners[i].y() * next.x();
  }
  return std::abs(twice) / 2;
}

// Works in a's own frame, where a is axis-aligned and centred. No two edges are ever intersected,
// so equal and touching boxes are as well conditioned as any, however far they are.
double FootprintIntersection(const KittiBox& a, KittiBox b) {
  b.bottom_center -= a.bottom_center;
  const double reach = (a.length + a.width + b.length + b.width) / 2;
  if (std::abs(b.bottom_center.x()) > reach || std::abs(b.bottom_center.z()) > reach) return 0;

  const auto corners = Corners(Turned(b, -a.heading));
  Polygon polygon;
  for (int i = 0; i < 4; ++i) polygon.Add({corners[i].x(), corners[i].z()});
  Polygon half;
  for (const double sign : {1.0, -1.0}) {
    Clip(polygon, 0, sign, a.length / 2, half);
    Clip(half, 1, sign, a.width / 2, polygon);
  }
  return Area(polygon);
}

double OverUnion(double intersection, double a, double b) {
  return a > 0 && b > 0 ? std::clamp(intersection / (a + b - intersection), 0.0, 1.0) : 0;
}

// `box` as a camera would have it that looks along the axes of `frame`, from its centre.
KittiBox SeenFrom(const LidarBox& frame, const LidarBox& box) {
  const Eigen::Vector3d center = frame.axes.transpose() * (box.center - frame.center);
  const Eigen::Vector3d forward = frame.axes.transpose() * box.axes.col(0);
  return {{center.x(), box.size.z() / 2 - center.z(), center.y()},
          box.size.x(),
          box.size.y(),
          box.size.z(),
          -std::atan2(forward.y(), forward.x())};
}

}  // namespace

Box2d CommonHull(const Box2d& box, const std::array<Eigen::Vector2d, 4>& corners) {
  Polygon polygon;
  for (const Eigen::Vector2d& corner : corners) polygon.Add(corner);
  Polygon half;
  for (const int axis : {0, 1}) {
    Clip(polygon, axis, -1, axis == 0 ? -box.left : -box.top, half);
    Clip(half, axis, 1, axis == 0 ? box.right : box.bottom, polygon);
  }
  Eigen::AlignedBox2d hull;
  for (std::size_t i = 0; i < polygon.count; ++i) hull.extend(polygon.corners[i]);
  return hull.isEmpty() ? Box2d()
                        : Box2d{hull.min().x(), hull.min().y(), hull.max().x(), hull.max().y()};
}

double IouBirdsEye(const LidarBox& a, const LidarBox& b) {
  return IouBirdsEye(SeenFrom(a, a), SeenFrom(a, b));
}

double Iou3d(const LidarBox& a, const LidarBox& b) { return Iou3d(SeenFrom(a, a), SeenFrom(a, b)); }

double Iou2d(const Box2d& a, const Box2d& b) {
  return OverUnion(Intersection(a, b).Area(), a.Area(), b.Area());
}

double IouBirdsEye(const KittiBox& a, const KittiBox& b) {
  return OverUnion(FootprintIntersection(a, b), a.length * a.width, b.length * b.width);
}

double Iou3d(const KittiBox& a, const KittiBox& b) {
  const double bottom = std::min(a.bottom_center.y(), b.bottom_center.y());
  const double top = std::max(a.bottom_center.y() - a.height, b.bottom_center.y() - b.height);
  return OverUnion(FootprintIntersection(a, b) * std::max(0.0, bottom - top), a.Size().prod(),
                   b.Size().prod());
}

}  // namespace frustum
