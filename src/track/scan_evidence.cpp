#include "track/scan_evidence.hpp"

#include <algorithm>

namespace frustum::tracking {
namespace {

// A guess is borne out by this many points, if the object was last seen no longer ago than this.
constexpr std::uint32_t kLeastSupport = 5;
constexpr double kLongestUnseenSeconds = 1.5;
// A face moves as far as the points reach in this share of the frames.
constexpr double kReachingShare = 0.25;

// What a share of the frames reaches or exceeds.
double ReachedBy(std::vector<double> values, double share) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, nth, std::greater());
  return *nth;
}

}  // namespace

void ConfirmGuesses(Track& track, std::span<const Glimpse> glimpses,
                    std::span<const double> seconds) {
  const std::size_t count = track.states.size();
  for (const bool is_forwards : {true, false}) {
    std::optional<double> seen_at;
    for (std::size_t step = 0; step < count; ++step) {
      const std::size_t k = is_forwards ? step : count - 1 - step;
      TrackState& state = track.states[k];
      if (state.is_guess && seen_at && std::abs(seconds[k] - *seen_at) < kLongestUnseenSeconds &&
          glimpses[k].points >= kLeastSupport) {
        state.is_guess = false;
      }
      if (!state.is_guess) seen_at = seconds[k];
    }
  }
}

void GrowToPoints(Track& track, std::span<const Glimpse> glimpses) {
  const Eigen::Vector3d half = track.states[0].box.size / 2;
  Eigen::Vector3d low = -half;
  Eigen::Vector3d high = half;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> below;
    std::vector<double> above;
    for (const Glimpse& glimpse : glimpses) {
      if (glimpse.extent.isEmpty()) continue;
      below.push_back(-glimpse.extent.min()[axis]);
      above.push_back(glimpse.extent.max()[axis]);
    }
    if (above.size() < 3) return;
    if (axis < 2) low[axis] = std::min(low[axis], -ReachedBy(std::move(below), kReachingShare));
    high[axis] = std::max(high[axis], ReachedBy(std::move(above), kReachingShare));
  }
  for (TrackState& state : track.states) {
    state.box.center += state.box.Axes() * (low + high) / 2;
    state.box.size = high - low;
  }
}

}  // namespace frustum::tracking
