#include "scan/ground.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>

#include "core/angles.hpp"
#include "core/random.hpp"

namespace frustum {
namespace {

constexpr double kThickness = 0.08;  // On either side, in metres.

// The least-squares plane through the points that are near `plane`.
Eigen::Hyperplane<double, 3> Refit(const Eigen::Hyperplane<double, 3>& plane,
                                   const std::vector<Eigen::Vector3d>& points) {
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

}  // namespace

std::vector<Eigen::Vector3d> SampleReturns(const Scan& cloud, std::size_t count) {
  std::vector<Eigen::Vector3d> points;
  for (const Eigen::Vector3f& point : cloud.points) {
    if (point.allFinite() && !point.isZero(0)) points.emplace_back(point.cast<double>());
  }
  // At random, since a stride could follow one beam.
  Random({points.size()}).Shuffle(points);
  points.resize(std::min(points.size(), count));
  return points;
}

std::optional<Ground> FindGround(std::span<const Eigen::Vector3d> returns,
                                 const Eigen::Vector3d& stated_up) {
  std::vector<Eigen::Vector3d> points;
  for (const Eigen::Vector3d& point : returns) {
    // The nearest returns are the vehicle's own.
    if (points.size() < 3000 && point.norm() >= 2 && point.norm() <= 60) points.push_back(point);
  }
  constexpr std::size_t kFirstLook = 100;
  if (points.size() < kFirstLook) return std::nullopt;
  Random random({0});
  Eigen::Hyperplane<double, 3> best(stated_up, 0);
  double most = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Eigen::Vector3d& a = points[random.Index(points.size())];
    const Eigen::Vector3d b = points[random.Index(points.size())] - a;
    const Eigen::Hyperplane<double, 3> plane(
        b.cross(points[random.Index(points.size())] - a).normalized(), a);
    // A beam sweeps a cone, which near the horizon is a plane through the LiDAR.
    if (std::abs(plane.offset()) < 0.15) continue;
    const auto lies_across = [&](const Eigen::Vector3d& axis) {
      return std::abs(plane.normal().dot(axis)) > std::cos(Radians(30));
    };
    // A wall may have more points than the road has.
    const double weight =
        1 - (lies_across(stated_up) ? 0 : 0.4) - (lies_across(Eigen::Vector3d::UnitZ()) ? 0 : 0.4);
    const auto support = [&](std::size_t count) {
      const auto is_on = [&](const auto& point) { return plane.absDistance(point) < kThickness; };
      return weight *
             static_cast<double>(std::ranges::count_if(std::span(points).first(count), is_on)) /
             static_cast<double>(count);
    };
    if (support(kFirstLook) < 0.7 * most || support(points.size()) <= most) continue;
    most = support(points.size());
    best = plane;
  }
  const auto is_on_best = [&](const auto& point) { return best.absDistance(point) < kThickness; };
  if (most == 0 || 20 * std::ranges::count_if(points, is_on_best) < std::ssize(points))
    return std::nullopt;
  best = Refit(best, points);
  if (best.offset() < 0) best.coeffs() *= -1;
  return Ground{best.normal(), best.offset()};
}

}  // namespace frustum
