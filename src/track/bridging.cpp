#include "track/bridging.hpp"

#include <algorithm>
#include <ranges>

#include "geometry/assignment.hpp"
#include "track/motion_filter.hpp"

namespace frustum::tracking {
namespace {

template <typename Slots>
MotionFilter Follow(const Clip& clip, const Slots& slots) {
  MotionFilter filter(clip, slots.front());
  for (const Slot slot : slots | std::views::drop(1)) filter.Add(slot);
  return filter;
}

// `end` has followed one tracklet to its end, and `start` a later tracklet back to its start.
double BridgeGain(const MotionFilter& end, const MotionFilter& start, double seconds,
                  const AssociationOptions& options) {
  double gain = 0;
  if (end.IsAtRest() && start.IsAtRest()) {
    gain = options.max_bridge_cost -
           options.parked_shift_cost * (end.Place() - start.Place()).squaredNorm() -
           end.AppearanceCost(start) - options.parked_occlusion_cost * seconds;
  }
  if (seconds > options.max_occlusion) return gain;
  return std::max(gain, options.max_bridge_cost - end.At(start.LastFrame()).CostOf(start) -
                            options.occlusion_cost * seconds);
}

}  // namespace

std::vector<Tracklet> Bridge(const Clip& clip, std::vector<Tracklet> tracklets) {
  const AssociationOptions& options = clip.Options().association;
  const auto first_frame = [](const Tracklet& tracklet) { return tracklet.front().frame; };
  std::ranges::stable_sort(tracklets, {}, first_frame);
  std::vector<MotionFilter> starts;
  std::vector<std::optional<int>> ids;
  for (const Tracklet& tracklet : tracklets) {
    starts.push_back(Follow(clip, tracklet | std::views::reverse));
    ids.push_back(clip.GivenId(tracklet));
  }
  std::vector<WeightedPair> candidates;
  for (std::size_t a = 0; a < tracklets.size(); ++a) {
    const MotionFilter end = Follow(clip, tracklets[a]);
    const double longest = end.IsAtRest() ? options.max_parked_occlusion : options.max_occlusion;
    std::size_t b =
        std::ranges::upper_bound(tracklets, end.LastFrame(), {}, first_frame) - tracklets.begin();
    for (; b < tracklets.size(); ++b) {
      const double seconds = clip.Seconds(starts[b].LastFrame()) - clip.Seconds(end.LastFrame());
      if (seconds > longest) break;
      const double gain = BridgeGain(end, starts[b], seconds, options);
      if (gain > 0 && !(ids[a] && ids[b])) candidates.push_back({a, b, gain});
    }
  }
  // The latest first, so that each tracklet already has all that follows it.
  const std::vector<WeightedPair> bridges = BestPairs(candidates);
  for (const auto& [a, b, gain] : bridges | std::views::reverse) {
    if (ids[a] && ids[b]) continue;
    tracklets[a].insert(tracklets[a].end(), tracklets[b].begin(), tracklets[b].end());
    tracklets[b] = {};
    if (ids[b]) ids[a] = ids[b];
  }
  std::erase_if(tracklets, [](const Tracklet& tracklet) { return tracklet.empty(); });
  return tracklets;
}

}  // namespace frustum::tracking
