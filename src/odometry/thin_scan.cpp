#include "odometry/thin_scan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/spread.hpp"
#include "geometry/boxes.hpp"
#include "scan/grid.hpp"

namespace frustum::odometry {
namespace {

constexpr Cells kCubes{.side = 0.4, .reach = 80};
constexpr int kLevels = 64;  // Half of them are below the LiDAR.
// In metres. Nearer points may be of the vehicle, which they would hold still.
constexpr float kLeastRange = 2.5F;
constexpr std::size_t kMostPointsRead = 50'000;
constexpr std::size_t kStandingProbes = 1000;
constexpr std::size_t kLyingProbes = 400;

// As Cells::Of(), and its level, in single precision for speed.
Eigen::Array3i CubeOf(const Eigen::Vector3f& point) {
  constexpr auto kPerMetre = static_cast<float>(1 / kCubes.side);
  constexpr auto kMiddle = static_cast<float>(kCubes.reach / kCubes.side);
  return (kPerMetre * point.array() + Eigen::Array3f(kMiddle, kMiddle, kLevels / 2.0F)).cast<int>();
}

}  // namespace

Thinning::Thinning(std::span<const Eigen::Vector3f> points) {
  Grid<std::uint64_t> columns(kCubes.Last(), 0);  // A bit for each level.
  for (std::uint32_t k = 0; k < points.size(); ++k) {
    const Eigen::Vector3f& point = points[k];
    const float range = point.head<2>().squaredNorm();
    if (!(range > kLeastRange * kLeastRange && range < kCubes.reach * kCubes.reach &&
          std::abs(point.z()) < kCubes.side * (kLevels / 2.0 - 1)))
      continue;
    const Eigen::Array3i place = CubeOf(point);
    std::uint64_t& column = columns[place.head<2>()];
    const std::uint64_t cube = std::uint64_t{1} << place.z();
    if ((column & cube) == 0) kept.push_back(k);
    column |= cube;
  }
  for (const std::uint32_t k : kept) {
    const std::uint64_t column = columns[CubeOf(points[k]).head<2>()];
    // Flat ground may straddle two levels.
    const bool is_tall = (column >> std::countr_zero(column)) > 0b11;
    (is_tall ? standing : lying).push_back(k);
  }
}

ThinScan::ThinScan(const Sweep& sweep, const Upright& upright) {
  const Eigen::Matrix3f upright_from_lidar = upright.Axes(0).transpose().cast<float>();
  const Points& all = sweep.scan.points;
  // The stride is odd, so that it meets every beam of an interleaved scan.
  const std::size_t stride = (all.size() / kMostPointsRead) | 1U;
  Points turned;
  turned.reserve(all.size() / stride + 1);
  for (std::size_t i = 0; i < all.size(); i += stride)
    turned.emplace_back(upright_from_lidar * all[i]);

  const Thinning thinning(turned);
  for (const auto& [places, probes] :
       {std::pair{&thinning.standing, kStandingProbes}, {&thinning.lying, kLyingProbes}}) {
    for (const std::size_t k : SpreadEvenly(places->size(), probes))
      probes_.push_back(points_.size() + k);
    for (const std::uint32_t k : *places) {
      points_.push_back(turned[k]);
      if (!sweep.times.empty()) times_.push_back(sweep.times[k * stride]);
    }
  }
  is_dropped_.resize(points_.size());
  if (times_.empty()) return;
  const auto [first, last] = std::ranges::minmax(times_);
  middle_ = std::midpoint(first, last);
  for (double& time : times_) time -= middle_;
}

Eigen::Vector3f ThinScan::At(std::size_t k, const Twist& velocity) const {
  return IsTimed() ? velocity.Carry(points_[k], times_[k]) : points_[k];
}

Points ThinScan::All(const Twist& velocity) const {
  Points all;
  for (std::size_t k = 0; k < points_.size(); ++k) {
    if (!is_dropped_[k]) all.push_back(At(k, velocity));
  }
  return all;
}

Points ThinScan::Probes(const Twist& velocity) const {
  Points probes;
  for (const std::size_t k : probes_) probes.push_back(At(k, velocity));
  return probes;
}

Eigen::Vector3f ThinScan::CenterOf(const LidarBox& box, const Twist& velocity) const {
  Eigen::Vector3f center = box.center.cast<float>();
  if (!IsTimed()) return center;
  const auto nearest = std::ranges::min_element(
      points_, {}, [&](const Eigen::Vector3f& point) { return (point - center).squaredNorm(); });
  return velocity.Carry(center, times_[nearest - points_.begin()]);
}

void ThinScan::Drop(const LidarBox& box) {
  for (const std::uint32_t k : BoxInterior(box).Select(points_)) is_dropped_[k] = true;
}

}  // namespace frustum::odometry
