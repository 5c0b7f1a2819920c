#include "scan/ground.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <Eigen/Eigenvalues>

#include "core/angles.hpp"
#include "core/random.hpp"
#include "core/sweep.hpp"
#include "scan/grid.hpp"

namespace frustum {
namespace {

using Plane = Eigen::Hyperplane<double, 3>;

constexpr double kThickness = 0.08;  // On either side, in metres.
constexpr std::size_t kMostPlanePoints = 3000;
constexpr std::size_t kFirstLook = 100;  // The points on which most planes are rejected.

// The least-squares plane through the points that are near `plane`.
Plane Refit(const Plane& plane, const std::vector<Eigen::Vector3d>& points) {
  Eigen::Matrix4d moments = Eigen::Matrix4d::Zero();
  for (const Eigen::Vector3d& point : points) {
    if (plane.absDistance(point) < kThickness) {
      const Eigen::Vector4d extended = point.homogeneous();
      moments += extended * extended.transpose();
    }
  }
  moments /= moments(3, 3);
  const Eigen::Vector3d mean = moments.col(3).head<3>();
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(moments.topLeftCorner<3, 3>() - mean * mean.transpose());
  return {solver.eigenvectors().col(0), mean};
}

struct FoundPlane {
  Plane plane;
  double share = 0;  // Of the points that lie on it.
};

// By RANSAC, the plane whose share of the points times `weight_of(plane)` is the largest.
template <typename WeightOf>
std::optional<FoundPlane> FindPlane(std::span<const Eigen::Vector3d> returns,
                                    const WeightOf& weight_of) {
  std::vector<Eigen::Vector3d> points;
  for (const Eigen::Vector3d& point : returns) {
    // The nearest returns are the vehicle's own.
    if (points.size() < kMostPlanePoints && point.norm() >= 2 && point.norm() <= 60)
      points.push_back(point);
  }

  if (points.size() < kFirstLook) return std::nullopt;
  Random random({0});
  FoundPlane best{Plane(Eigen::Vector3d::UnitZ(), 0)};
  double most = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Eigen::Vector3d& a = points[random.Index(points.size())];
    const Eigen::Vector3d b = points[random.Index(points.size())] - a;
    const Plane plane(b.cross(points[random.Index(points.size())] - a).normalized(), a);
    const auto share = [&](std::size_t count) {
      const auto is_on = [&](const auto& point) { return plane.absDistance(point) < kThickness; };
      return static_cast<double>(std::ranges::count_if(std::span(points).first(count), is_on)) /
             static_cast<double>(count);
    };
    const double weight = weight_of(plane);
    if (weight * share(kFirstLook) < 0.7 * most || weight * share(points.size()) <= most) continue;
    best = {plane, share(points.size())};
    most = weight * best.share;
  }
  if (best.share < 0.05) return std::nullopt;
  return FoundPlane{Refit(best.plane, points), best.share};
}

bool LiesAcross(const Plane& plane, const Eigen::Vector3d& axis) {
  return std::abs(plane.normal().dot(axis)) > std::cos(Radians(30));
}

// The lowest return in each cell, if `up` is up.
struct Underside {
  std::vector<Eigen::Vector3d> points;
  /// How many neighbouring cells differ by a step. The ground has fewer than what stands on it has.
  int roughness = 0;
};

Underside UndersideOf(std::span<const Eigen::Vector3d> returns, const Eigen::Vector3d& up) {
  constexpr std::size_t kMostReturns = 30'000;
  constexpr double kStep = 0.4;
  const Cells cells{1.5};
  const Eigen::Matrix3d level_from_lidar = Ground{up}.LidarFromGround().linear().transpose();
  Grid<const Eigen::Vector3d*> lowest(cells.Last(), nullptr);
  std::vector<Eigen::Array2i> filled;
  for (const Eigen::Vector3d& point : returns.first(std::min(returns.size(), kMostReturns))) {
    if (point.norm() >= cells.reach) continue;
    const Eigen::Array2i cell = cells.Of(level_from_lidar * point);
    if (lowest[cell] == nullptr) filled.push_back(cell);
    if (lowest[cell] == nullptr || point.dot(up) < lowest[cell]->dot(up)) lowest[cell] = &point;
  }
  Underside underside;
  for (const Eigen::Array2i& cell : filled) {
    const Eigen::Vector3d& own = underside.points.emplace_back(*lowest[cell]);
    Grid<int>::Around(cell, [&](const Eigen::Array2i& other) {
      if (lowest[other] != nullptr && (own - *lowest[other]).dot(up) > kStep) ++underside.roughness;
    });
  }
  return underside;
}

// A street may slope away, so this is the plane of its nearest part.
std::optional<Plane> NearFloor(std::vector<Eigen::Vector3d> lowest, const Eigen::Vector3d& up) {
  constexpr std::size_t kNearCells = 250;
  std::ranges::sort(lowest, {},
                    [&](const Eigen::Vector3d& point) { return point.cross(up).squaredNorm(); });
  lowest.resize(std::min(lowest.size(), kNearCells));
  Random({0}).Shuffle(lowest);
  const auto floor =
      FindPlane(lowest, [&](const Plane& plane) { return LiesAcross(plane, up) ? 1 : 0; });
  return floor ? std::optional(floor->plane) : std::nullopt;
}

}  // namespace

bool HasReturns(const Scan& cloud) { return std::ranges::any_of(cloud.points, IsReturn); }

std::vector<Eigen::Vector3d> SampleReturns(const Scan& cloud, std::size_t count) {
  std::vector<Eigen::Vector3d> points;
  for (const Eigen::Vector3f& point : cloud.points) {
    if (IsReturn(point)) points.emplace_back(point.cast<double>());
  }
  // At random, since a stride could follow one beam.
  Random({points.size()}).Shuffle(points);
  points.resize(std::min(points.size(), count));
  return points;
}

std::optional<Ground> FindGround(std::span<const Eigen::Vector3d> returns,
                                 const Eigen::Vector3d& stated_up) {
  // A wall may have more points than the road has.
  const std::optional<FoundPlane> largest = FindPlane(returns, [&](const Plane& plane) {
    return 1 - (LiesAcross(plane, stated_up) ? 0 : 0.4) -
           (LiesAcross(plane, Eigen::Vector3d::UnitZ()) ? 0 : 0.4);
  });
  if (!largest) return std::nullopt;
  // That plane may cut through the walls and cars of a sloping street, but it tells the vertical.
  const Eigen::Vector3d axis = largest->plane.normal();
  const Underside under = UndersideOf(returns, axis);
  const Underside over = UndersideOf(returns, -axis);
  // With nothing on the ground, the LiDAR is on its upper side.
  const bool is_reversed =
      std::pair(over.roughness, largest->plane.offset()) < std::pair(under.roughness, 0.0);
  const Eigen::Vector3d up = is_reversed ? -axis : axis;
  const Plane plane = NearFloor((is_reversed ? over : under).points, up).value_or(largest->plane);
  const double side = std::copysign(1, plane.normal().dot(up));
  return Ground{side * plane.normal(), side * plane.offset()};
}

Eigen::Isometry3d Ground::LidarFromGround() const {
  const Eigen::Vector3d across = up.unitOrthogonal();
  Eigen::Isometry3d lidar_from_ground(Eigen::Translation3d(-below_lidar * up));
  lidar_from_ground.linear() << across, up.cross(across), up;
  return lidar_from_ground;
}

// A road is no plane, so the floor under a point is the lowest point near it, within reason.
std::vector<RaisedPoint> RaisedPoints(std::span<const Eigen::Vector3d> returns,
                                      const Ground& ground, double most_height) {
  const Cells cells;
  const Eigen::Isometry3d ground_from_lidar = ground.LidarFromGround().inverse();
  Grid<double> lowest(cells.Last(), cells.reach);
  std::vector<RaisedPoint> points;
  for (const Eigen::Vector3d& point : returns) {
    if (point.norm() >= cells.reach) continue;
    const Eigen::Vector3d& at = points.emplace_back(ground_from_lidar * point).at;
    lowest[cells.Of(at)] = std::min(lowest[cells.Of(at)], at.z());
  }
  for (RaisedPoint& point : points) {
    const double leeway = 0.1 + 0.015 * point.at.head<2>().norm();
    point.floor = leeway;
    Grid<double>::Around(cells.Of(point.at), [&](const Eigen::Array2i& cell) {
      point.floor = std::max(std::min(point.floor, lowest[cell]), -2 * leeway);
    });
  }
  std::erase_if(points, [&](const RaisedPoint& point) {
    const double height = point.at.z() - point.floor;
    return height <= kLeastRaisedHeight || height >= most_height;
  });
  return points;
}

double FloorShare(std::span<const Eigen::Vector3d> returns, const Eigen::Vector3d& up) {
  const std::optional<FoundPlane> floor = FindPlane(returns, [&](const Plane& plane) {
    if (!LiesAcross(plane, up)) return 0;
    double vote = 0;
    for (const Eigen::Vector3d& point : returns.first(kFirstLook)) {
      const double height = plane.signedDistance(point) * plane.normal().dot(up);
      if (std::abs(height) > kLeastRaisedHeight) vote += std::copysign(1, height);
    }
    return vote > 0 ? 1 : 0;
  });
  return floor ? floor->share : 0;
}

}  // namespace frustum
