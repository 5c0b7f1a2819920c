#include "track/scan_evidence.hpp"

#include <algorithm>
#include <cmath>

#include "core/angles.hpp"

namespace frustum::tracking {
namespace {

// What a share of the frames reaches or exceeds.
double ReachedBy(std::vector<double> values, double share) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, nth, std::greater());
  return *nth;
}

}  // namespace

void ConfirmGuesses(Track& track, std::span<const PointSupport> supports,
                    std::span<const double> seconds, const RefinementOptions& options) {
  const std::size_t count = track.states.size();
  for (const bool is_forwards : {true, false}) {
    std::optional<double> seen_at;
    for (std::size_t step = 0; step < count; ++step) {
      const std::size_t k = is_forwards ? step : count - 1 - step;
      TrackState& state = track.states[k];
      if (state.is_guess && seen_at &&
          std::abs(seconds[k] - *seen_at) < options.max_unsupported_time &&
          supports[k].points >= options.min_support_points) {
        state.is_guess = false;
      }
      if (!state.is_guess) seen_at = seconds[k];
    }
  }
}

void GrowToPoints(std::span<const TrackView> views, const RefinementOptions& options,
                  std::span<RelativeBox> boxes) {
  // An extent is along the axes of the box that the view was gathered in.
  constexpr double kMostTurn = Radians(3);
  const Eigen::Vector3d half = boxes[0].size.cast<double>() / 2;
  Eigen::Vector3d low = -half;
  Eigen::Vector3d high = half;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> below;
    std::vector<double> above;
    for (std::size_t k = 0; k < views.size(); ++k) {
      if (views[k].low == views[k].high || std::abs(std::remainder(boxes[k].yaw, kPi)) > kMostTurn)
        continue;
      below.push_back(boxes[k].center[axis] - views[k].low[axis]);
      above.push_back(views[k].high[axis] - boxes[k].center[axis]);
    }
    if (above.size() < 3) return;
    if (axis < 2)
      low[axis] = std::min(low[axis], -ReachedBy(std::move(below), options.growth_quantile));
    high[axis] = std::max(high[axis], ReachedBy(std::move(above), options.growth_quantile));
  }
  for (RelativeBox& box : boxes) {
    box.center += (low + high).cast<float>() / 2;
    box.size = (high - low).cast<float>();
  }
}

}  // namespace frustum::tracking
