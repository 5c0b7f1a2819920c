#include "scan/scan_objects.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include <Eigen/Geometry>

namespace frustum {
namespace {

// In metres. Points are in a frame with z up from the ground's plane.
constexpr double kReach = 60;
constexpr double kGroundCell = 1;
// No one size both parts cars that are parked closely, and joins the few beams on a dark one.
constexpr std::array kObjectCells{0.15, 0.3, 0.6};
constexpr double kLeastHeight = 0.3;
constexpr double kMostHeight = 2.4;  // Above this are branches and roofs, which join everything.

template <typename Value>
class Grid {
 public:
  // With a rim, so that each point's cell has all its neighbours.
  Grid(double cell, Value value)
      : cell_(cell),
        side_(static_cast<std::ptrdiff_t>(2 * kReach / cell) + 5),
        values_(side_ * side_, value) {}

  std::ptrdiff_t CellOf(const Eigen::Vector3d& point) const {
    const auto along = [&](double at) {
      return static_cast<std::ptrdiff_t>((at + kReach) / cell_) + 2;
    };
    return along(point.x()) * side_ + along(point.y());
  }
  std::array<std::ptrdiff_t, 9> Around(std::ptrdiff_t cell) const {
    std::array<std::ptrdiff_t, 9> cells{};
    for (int k = 0; k < 9; ++k) cells.at(k) = cell + (k / 3 - 1) * side_ + k % 3 - 1;
    return cells;
  }
  Value& operator[](std::ptrdiff_t cell) { return values_[cell]; }

 private:
  double cell_;
  std::ptrdiff_t side_;
  std::vector<Value> values_;
};

struct RaisedPoint {
  Eigen::Vector3d at;
  double floor = 0;
};

// A road is no plane, so the floor under a point is the lowest point near it, within reason.
std::vector<RaisedPoint> WithoutGround(std::span<const Eigen::Vector3d> points) {
  Grid<double> lowest(kGroundCell, kReach);
  for (const Eigen::Vector3d& point : points) {
    double& low = lowest[lowest.CellOf(point)];
    low = std::min(low, point.z());
  }
  std::vector<RaisedPoint> raised;
  for (const Eigen::Vector3d& point : points) {
    const double leeway = 0.1 + 0.015 * point.head<2>().norm();
    double floor = leeway;
    for (const std::ptrdiff_t cell : lowest.Around(lowest.CellOf(point))) {
      floor = std::min(floor, lowest[cell]);
    }
    floor = std::max(floor, -2 * leeway);
    const double height = point.z() - floor;
    if (height > kLeastHeight && height < kMostHeight) raised.push_back({point, floor});
  }
  return raised;
}

// The points of each group of cells that touch.
std::vector<std::vector<RaisedPoint>> GroupPoints(std::span<const RaisedPoint> points,
                                                  double cell_side) {
  constexpr int kEmpty = -2;
  constexpr int kUngrouped = -1;
  Grid<int> groups(cell_side, kEmpty);
  for (const RaisedPoint& point : points) groups[groups.CellOf(point.at)] = kUngrouped;
  std::vector<std::vector<RaisedPoint>> grouped;
  for (const RaisedPoint& point : points) {
    const std::ptrdiff_t own = groups.CellOf(point.at);
    if (groups[own] == kUngrouped) {
      groups[own] = static_cast<int>(grouped.size());
      grouped.emplace_back();
      for (std::vector open{own}; !open.empty();) {
        const std::array around = groups.Around(open.back());
        open.pop_back();
        for (const std::ptrdiff_t cell : around) {
          if (groups[cell] != kUngrouped) continue;
          groups[cell] = groups[own];
          open.push_back(cell);
        }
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
  const Eigen::Vector3d across = ground.up.unitOrthogonal();
  Eigen::Isometry3d lidar_from_ground = Eigen::Isometry3d::Identity();
  lidar_from_ground.linear() << across, ground.up.cross(across), ground.up;
  lidar_from_ground.translation() = -ground.below_lidar * ground.up;
  const Eigen::Isometry3d ground_from_lidar = lidar_from_ground.inverse();
  std::vector<Eigen::Vector3d> points;
  for (const Eigen::Vector3d& point : returns) {
    if (point.norm() < kReach) points.push_back(ground_from_lidar * point);
  }
  std::vector<ScanObject> objects;
  const std::vector<RaisedPoint> raised = WithoutGround(points);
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
