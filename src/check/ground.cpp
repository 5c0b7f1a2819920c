#include "check/ground.hpp"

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
      moments += point.homogeneous() * point.homogeneous().transpose();
    }
  }
  moments /= moments(3, 3);
  const Eigen::Vector3d mean = moments.col(3).head<3>();
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(moments.topLeftCorner<3, 3>() - mean * mean.transpose());
  return {solver.eigenvectors().col(0), mean};
}

}  // namespace

double Plane::TiltDegrees() const { return std::acos(std::min(normal.y(), 1.0)) / Radians(1); }

std::vector<Eigen::Vector3d> SampleReturns(const PointCloud& cloud, std::size_t count) {
  std::vector<Eigen::Vector3d> points;
  for (const Eigen::Vector3f& point : cloud.points) {
    if (point.allFinite() && !point.isZero(0)) points.emplace_back(point.cast<double>());
  }
  // At random, since a stride could follow one beam.
  Random({points.size()}).Shuffle(points);
  points.resize(std::min(points.size(), count));
  return points;
}

std::optional<Plane> FindGround(const Scene& scene) {
  const Transform level_from_lidar =
      scene.calibration.level_from_camera * scene.calibration.camera_from_lidar;
  std::vector<Eigen::Vector3d> points = SampleReturns(scene.cloud, 3000);
  // The nearest returns are the vehicle's own.
  std::erase_if(points, [](const auto& point) { return point.norm() < 2 || point.norm() > 60; });
  if (points.size() < 100) return std::nullopt;
  for (Eigen::Vector3d& point : points) point = level_from_lidar.linear() * point;

  Random random({0});
  Eigen::Hyperplane<double, 3> best(Eigen::Vector3d::UnitY(), 0);
  std::ptrdiff_t most = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Eigen::Vector3d& a = points[random.Index(points.size())];
    const Eigen::Vector3d b = points[random.Index(points.size())] - a;
    const Eigen::Hyperplane<double, 3> plane(
        b.cross(points[random.Index(points.size())] - a).normalized(), a);
    // A beam sweeps a cone, which near the horizon is a plane through the LiDAR.
    if (std::abs(plane.normal().y()) < std::cos(Radians(30)) || std::abs(plane.offset()) < 0.15)
      continue;
    const std::ptrdiff_t count = std::ranges::count_if(points, [&](const Eigen::Vector3d& point) {
      return plane.absDistance(point) < kThickness;
    });
    if (count > most) best = plane;
    most = std::max(most, count);
  }
  if (20 * most < std::ssize(points)) return std::nullopt;
  best = Refit(best, points);
  if (best.normal().y() < 0) best.coeffs() *= -1;
  return Plane{best.normal(), -best.offset()};
}

}  // namespace frustum
