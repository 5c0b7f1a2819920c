#include "scan/scan_objects.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include <Eigen/Geometry>

#include "scan/grid.hpp"

namespace frustum {
namespace {

// No one size both parts cars that are parked closely, and joins the few beams on a dark one.
constexpr std::array kObjectCells{0.15, 0.3, 0.6};
constexpr double kMostHeight = 2.4;  // Above this are branches and roofs, which join everything.

// The points of each group of cells that touch.
std::vector<std::vector<RaisedPoint>> GroupPoints(std::span<const RaisedPoint> points,
                                                  double cell_side) {
  constexpr int kEmpty = -2;
  constexpr int kUngrouped = -1;
  const Cells cells{cell_side};
  Grid<int> groups(cells.Last(), kEmpty);
  for (const RaisedPoint& point : points) groups[cells.Of(point.at)] = kUngrouped;
  std::vector<std::vector<RaisedPoint>> grouped;
  for (const RaisedPoint& point : points) {
    const Eigen::Array2i own = cells.Of(point.at);
    if (groups[own] == kUngrouped) {
      groups[own] = static_cast<int>(grouped.size());
      grouped.emplace_back();
      for (std::vector<Eigen::Array2i> open{own}; !open.empty();) {
        const Eigen::Array2i at = open.back();
        open.pop_back();
        Grid<int>::Around(at, [&](const Eigen::Array2i& cell) {
          if (groups[cell] != kUngrouped) return;
          groups[cell] = groups[own];
          open.push_back(cell);
        });
      }
    }
    grouped[groups[own]].push_back(point);
  }
  return grouped;
}

const Eigen::Vector3d& Outermost(std::span<const RaisedPoint> points,
                                 const Eigen::Vector3d& direction) {
  const RaisedPoint* outermost = points.data();
  double farthest = outermost->at.dot(direction);
  for (const RaisedPoint& point : points) {
    const double distance = point.at.dot(direction);
    if (distance <= farthest) continue;
    farthest = distance;
    outermost = &point;
  }
  return outermost->at;
}

ScanObject Outlined(std::span<const RaisedPoint> points,
                    const Eigen::Isometry3d& lidar_from_ground) {
  const double foot = std::ranges::min(points, {}, &RaisedPoint::floor).floor;
  const double top =
      std::ranges::max(points, {}, [](const auto& point) { return point.at.z(); }).at.z();
  ScanObject object{.center = Eigen::Vector3d::Zero(), .height = top - foot};
  for (std::size_t k = 0; k < 8; ++k) {
    const double angle = std::numbers::pi * static_cast<double>(k) / 4;
    const Eigen::Vector3d direction(std::cos(angle), std::sin(angle), 0);
    const Eigen::Vector3d& outermost = Outermost(points, direction);
    object.corners.at(k) = lidar_from_ground * Eigen::Vector3d(outermost.x(), outermost.y(), foot);
    object.corners.at(k + 8) =
        lidar_from_ground * Eigen::Vector3d(outermost.x(), outermost.y(), top);
    object.center += (object.corners.at(k) + object.corners.at(k + 8)) / 16;
    if (k >= 4) {
      object.width =
          std::max(object.width, (object.corners.at(k) - object.corners.at(k - 4)).norm());
    }
  }
  return object;
}

}  // namespace

std::vector<ScanObject> FindScanObjects(std::span<const Eigen::Vector3d> returns,
                                        const Ground& ground) {
  const Eigen::Isometry3d lidar_from_ground = ground.LidarFromGround();
  std::vector<ScanObject> objects;
  const std::vector<RaisedPoint> raised = RaisedPoints(returns, ground, kMostHeight);
  std::set<std::pair<std::size_t, double>> known;  // By their number of points, and the first's x.
  for (const double cell_side : kObjectCells) {
    for (const std::vector<RaisedPoint>& group : GroupPoints(raised, cell_side)) {
      if (group.size() < 10 || !known.emplace(group.size(), group[0].at.x()).second) continue;
      const ScanObject object = Outlined(group, lidar_from_ground);
      if (object.height > 0.6) objects.push_back(object);
    }
  }
  return objects;
}

}  // namespace frustum
