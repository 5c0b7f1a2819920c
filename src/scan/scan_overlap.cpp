#include "scan/scan_overlap.hpp"

#include <algorithm>

#include "core/spread.hpp"
#include "core/upright.hpp"
#include "scan/grid.hpp"
#include "scan/ground.hpp"

namespace frustum {
namespace {

constexpr Cells kColumns{.side = 0.7, .reach = 40};
constexpr double kOwnVehicleRange = 3;
constexpr double kMostTravelSpeed = 35;
constexpr double kMostTurnRate = Radians(40);
constexpr double kTurnStep = Radians(1.5);
constexpr std::size_t kComparedColumns = 150;

// A point for each column of the upright frame in which something stands.
std::vector<Eigen::Vector3d> StandingColumns(const Frame& frame) {
  const Eigen::Matrix3d upright_from_lidar = Upright(frame).Axes(0).transpose();
  Grid<Eigen::AlignedBox3d> columns(kColumns.Last(), {});
  std::vector<Eigen::Array2i> used;
  for (const Eigen::Vector3f& point : frame.cloud.points) {
    const Eigen::Vector3d at = upright_from_lidar * point.cast<double>();
    if (!(at.norm() < kColumns.reach && at.head<2>().norm() > kOwnVehicleRange)) continue;
    if (columns[kColumns.Of(at)].isEmpty()) used.push_back(kColumns.Of(at));
    columns[kColumns.Of(at)].extend(at);
  }
  std::vector<Eigen::Vector3d> standing;
  for (const Eigen::Array2i& cell : used) {
    if (columns[cell].sizes().z() > kLeastRaisedHeight)
      standing.emplace_back(columns[cell].center());
  }
  return standing;
}

}  // namespace

// Each pair of an earlier and a later column votes for the shift between them.
double ScanOverlap(const Frame& first, const Frame& second, double seconds) {
  const std::vector<Eigen::Vector3d> before = StandingColumns(first);
  const std::vector<Eigen::Vector3d> after = StandingColumns(second);
  const std::vector<std::size_t> compared = SpreadEvenly(after.size(), kComparedColumns);
  const Cells shifts{kColumns.side, 1 + kMostTravelSpeed * seconds};
  const int turns = static_cast<int>(kMostTurnRate * seconds / kTurnStep);
  int most = 0;
  for (int turn = -turns; turn <= turns; ++turn) {
    const Eigen::Matrix3d axes = YawAxes(turn * kTurnStep);
    Grid<std::pair<int, std::size_t>> votes(shifts.Last(), {0, SIZE_MAX});  // With the last voter.
    for (const std::size_t k : compared) {
      const Eigen::Vector3d turned = axes * after[k];
      for (const Eigen::Vector3d& column : before) {
        const Eigen::Vector3d shift = column - turned;
        if (shift.head<2>().squaredNorm() > shifts.reach * shifts.reach) continue;
        auto& [count, voter] = votes[shifts.Of(shift)];
        if (std::exchange(voter, k) != k) most = std::max(most, ++count);
      }
    }
  }
  return most / std::max(static_cast<double>(compared.size()), 1.0);
}

}  // namespace frustum
