#include "sources/camera_clock.hpp"

#include <algorithm>

#include "geometry/pose_interpolation.hpp"

namespace frustum {
namespace {

// An image that is further from a scan than this, in seconds, shows moving objects elsewhere. With
// poses, those that stand still can be placed for longer.
constexpr double kLongestGap = 0.11;
constexpr double kLongestGapWithPoses = 0.5;

}  // namespace

Way::Way(std::span<const TimedFrame> frames) {
  for (const auto& [id, moment] : frames) {
    if (!moment.world_from_lidar || (!seconds_.empty() && moment.seconds <= seconds_.back()))
      continue;
    seconds_.push_back(moment.seconds);
    poses_.push_back(*moment.world_from_lidar);
  }
}

std::optional<Transform> Way::Step(double from, double to) const {
  if (seconds_.empty()) return std::nullopt;
  const std::optional<Transform> start = PoseAt(seconds_, poses_, from);
  const std::optional<Transform> end = PoseAt(seconds_, poses_, to);
  if (!start || !end) return std::nullopt;
  return end->inverse() * *start;
}

std::vector<Shot> MatchShots(std::span<const TimedFrame> frames, double offset) {
  const Way way(frames);
  std::vector<Shot> shots;
  std::size_t nearest = 0;
  for (const TimedFrame& frame : frames) {
    const double now = frame.moment.seconds;
    const auto gap = [&](std::size_t k) {
      return std::abs(frames[k].moment.seconds + offset - now);
    };
    while (nearest + 1 < frames.size() && gap(nearest + 1) <= gap(nearest)) ++nearest;
    const std::optional<Transform> step = way.Step(now, frames[nearest].moment.seconds + offset);
    Shot& shot = shots.emplace_back();
    if (gap(nearest) > (step ? kLongestGapWithPoses : kLongestGap)) continue;
    shot = {frames[nearest].id, step.value_or(Transform::Identity())};
  }
  return shots;
}

}  // namespace frustum
