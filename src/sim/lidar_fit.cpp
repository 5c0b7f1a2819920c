#include "sim/lidar_fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/angles.hpp"
#include "core/spread.hpp"
#include "scan/ground.hpp"

namespace frustum::sim {
namespace {

// The usual angle from a return to the nearest other, which is its neighbour along the beam.
double UsualStep(const Eigen::Matrix2Xf& bearings) {
  constexpr std::size_t kProbes = 101;
  constexpr float kSameShot = 1e-4F;  // A second return has the first one's bearing.
  std::vector<float> steps;
  for (const std::size_t k : SpreadEvenly(bearings.cols(), kProbes)) {
    const Eigen::ArrayXf gaps =
        (bearings.colwise() - bearings.col(static_cast<Eigen::Index>(k))).colwise().norm();
    steps.push_back((gaps > kSameShot).select(gaps, 1).minCoeff());
  }
  std::ranges::sort(steps);
  return steps[steps.size() / 2];
}

}  // namespace

std::optional<LidarModel> FitLidar(const std::vector<Eigen::Vector3f>& points) {
  constexpr std::size_t kLeastPoints = 2000;
  constexpr double kLowestMount = 0.3;
  constexpr double kHighestMount = 20;
  constexpr double kUsualReturns = 0.85;  // The other shots meet the sky or something dark.
  constexpr int kKnots = 7;
  const std::optional<Ground> ground =
      FindGround(SampleReturns({points}, 5 * kLeastPoints), Eigen::Vector3d::UnitZ());
  if (points.size() < kLeastPoints || !ground || ground->below_lidar < kLowestMount ||
      ground->below_lidar > kHighestMount)
    return std::nullopt;

  Eigen::Matrix2Xf bearings(2, points.size());
  std::array<bool, 361> has_degree{};
  for (Eigen::Index k = 0; k < bearings.cols(); ++k) {
    const Eigen::Vector3f& point = points[k];
    bearings.col(k) << std::atan2(point.y(), point.x()),
        std::atan2(point.z(), point.head<2>().norm());
    has_degree.at(static_cast<std::size_t>(std::max(0.0, 180 + bearings(0, k) / Radians(1)))) =
        true;
  }
  const double steps = std::clamp(2 * kPi / UsualStep(bearings), 300.0, 4000.0);
  const double turns = static_cast<double>(std::ranges::count(has_degree, true)) / 360;
  const double beams = static_cast<double>(points.size()) / (kUsualReturns * turns * steps);
  LidarModel lidar{.beams = static_cast<int>(std::clamp(std::round(beams), 8.0, 256.0)),
                   .elevations = {},
                   .azimuth_steps = static_cast<int>(steps),
                   .height = ground->below_lidar,
                   .max_range = 120,
                   .beam_heights = {0}};
  std::vector<float> elevations(bearings.row(1).begin(), bearings.row(1).end());
  std::ranges::sort(elevations, std::greater());
  for (int knot = 0; knot < kKnots; ++knot) {
    const double share = std::lerp(0.002, 0.998, knot / (kKnots - 1.0));
    lidar.elevations.push_back(
        elevations[static_cast<std::size_t>(share * static_cast<double>(elevations.size()))] /
        Radians(1));
  }
  return lidar;
}

}  // namespace frustum::sim
