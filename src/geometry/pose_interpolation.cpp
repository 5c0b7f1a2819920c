#include "geometry/pose_interpolation.hpp"

#include <algorithm>
#include <cmath>

namespace frustum {
namespace {

// In seconds. Times since 1970 are often saved to a microsecond.
constexpr double kSameTime = 1e-5;
// A velocity is measured over this many seconds, so that the poses' noise does not rule it.
constexpr double kVelocitySpan = 0.19;

// At constant velocities. `share` may be outside 0..1.
Transform PoseBetween(const Transform& from, const Transform& to, double share) {
  Eigen::AngleAxisd turn(Eigen::Quaterniond(from.linear().transpose() * to.linear()).normalized());
  turn.angle() *= share;
  Transform pose(from.linear() * turn.toRotationMatrix());
  pose.translation() = from.translation() + share * (to.translation() - from.translation());
  return pose;
}

class PoseSeries {
 public:
  PoseSeries(std::span<const double> seconds, std::span<const Transform> poses)
      : seconds_(seconds), poses_(poses) {}

  // From the poses at `end` and beyond it, in the direction `step` of 1 or -1.
  std::optional<Transform> CarriedOn(std::ptrdiff_t end, int step, double time) const {
    std::ptrdiff_t other = end;
    while (std::abs(seconds_[other] - seconds_[end]) < kVelocitySpan && other + step >= 0 &&
           other + step < std::ssize(seconds_) &&
           std::abs(seconds_[other + step] - seconds_[other]) <= kLongestPoseHole) {
      other += step;
    }
    if (other == end) return std::nullopt;
    return Along(end, other, time);
  }

  Transform Along(std::ptrdiff_t from, std::ptrdiff_t to, double time) const {
    return PoseBetween(poses_[from], poses_[to],
                       (time - seconds_[from]) / (seconds_[to] - seconds_[from]));
  }

  // Hermite's curve, which follows a bend or a change of speed where a straight line would cut it.
  Transform Across(std::ptrdiff_t before, double time) const {
    const std::ptrdiff_t after = before + 1;
    Transform pose = Along(before, after, time);
    const double gap = seconds_[after] - seconds_[before];
    const std::optional<Transform> ahead = CarriedOn(before, -1, time);
    const std::optional<Transform> behind = CarriedOn(after, 1, time);
    // Where the poses are evenly sparse, those beside the hole tell no velocity at its ends.
    if (!ahead || !behind ||
        gap < 1.5 * std::max({seconds_[before] - seconds_[before - 1],
                              seconds_[after + 1] - seconds_[after], kVelocitySpan}))
      return pose;
    const double share = (time - seconds_[before]) / gap;
    const Eigen::Vector3d straight = pose.translation();
    pose.translation() += (1 - share) * (1 - share) * (ahead->translation() - straight) +
                          share * share * (behind->translation() - straight);
    return pose;
  }

 private:
  std::span<const double> seconds_;
  std::span<const Transform> poses_;
};

}  // namespace

std::optional<Transform> PoseAt(std::span<const double> seconds, std::span<const Transform> poses,
                                double time) {
  const std::ptrdiff_t after =
      std::ranges::lower_bound(seconds, time - kSameTime) - seconds.begin();
  const bool has_after = after < std::ssize(seconds);
  if (has_after && seconds[after] - time <= kSameTime) return poses[after];
  const double to_next = has_after ? seconds[after] - time : INFINITY;
  const double from_last = after > 0 ? time - seconds[after - 1] : INFINITY;
  const PoseSeries series(seconds, poses);
  if (from_last + to_next <= kLongestPoseHole) return series.Across(after - 1, time);
  if (std::min(from_last, to_next) > kLongestExtrapolation) return std::nullopt;
  return from_last < to_next ? series.CarriedOn(after - 1, -1, time)
                             : series.CarriedOn(after, 1, time);
}

}  // namespace frustum
