#include "scan/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace frustum {
namespace {

// In seconds. A point is no further from its frame's time, so a larger time is a clock's.
constexpr double kMostPointDelay = 0.5;

// Returns the time that it now counts from, if it was by a clock.
std::optional<double> CountFrom(double origin, std::vector<double>& times) {
  if (times.empty()) return std::nullopt;
  const double first = std::ranges::min(times);
  if (std::abs(first) <= kMostPointDelay && std::abs(first) <= std::abs(first - origin))
    return std::nullopt;
  if (std::abs(first - origin) > kMostPointDelay) origin = first;
  for (double& time : times) time -= origin;
  return origin;
}

bool Differ(std::span<const double> times) {
  return std::ranges::adjacent_find(times, std::not_equal_to()) != times.end();
}

template <typename Value>
void AppendValues(std::vector<Value>& all, std::size_t before, const std::vector<Value>& own,
                  std::size_t after) {
  if (all.empty() && own.empty()) return;
  all.resize(before);
  all.insert(all.end(), own.begin(), own.end());
  all.resize(after);
}

}  // namespace

Sweep MergeSweeps(Sweep main, std::vector<MountedSweep> further, double frame_seconds) {
  const double origin = CountFrom(frame_seconds, main.times).value_or(frame_seconds);
  std::vector<Eigen::Vector3f>& points = main.scan.points;
  for (auto& [mount, sweep] : further) {
    CountFrom(origin, sweep.times);
    const std::size_t before = points.size();
    const Eigen::AffineCompact3f main_from_lidar = mount.main_from_lidar.cast<float>();
    for (const Eigen::Vector3f& point : sweep.scan.points)
      points.push_back(IsReturn(point) ? main_from_lidar * point : point);
    AppendValues(main.scan.intensities, before, sweep.scan.intensities, points.size());
    AppendValues(main.times, before, sweep.times, points.size());
    main.scan.further.push_back({mount.name, points.size() - before});
  }
  return main;
}

bool TakesTime(const Sweep& merged) {
  return !merged.times.empty() &&
         std::ranges::any_of(SplitByLidar(std::span(merged.times), merged.scan),
                             [](const auto& part) { return Differ(part.second); });
}

// Each driver is taken to have corrected to the same place within its sweep.
void TakeAsDeskewed(Sweep& merged) {
  if (merged.times.empty()) return;
  const auto parts = SplitByLidar(std::span(merged.times), merged.scan);
  const double start = Differ(parts[0].second) ? std::ranges::min(parts[0].second) : 0;
  for (const auto& [lidar, times] : parts) {
    if (Differ(times)) std::ranges::fill(times, std::ranges::min(times) - start);
  }
}

Scan Deskew(Sweep merged, const Twist& velocity) {
  for (std::size_t i = 0; i < merged.times.size(); ++i) {
    Eigen::Vector3f& point = merged.scan.points[i];
    if (IsReturn(point)) point = velocity.Carry(point, merged.times[i]);
  }
  return std::move(merged.scan);
}

}  // namespace frustum
