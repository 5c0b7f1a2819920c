#include "track/bridging.hpp"

#include <algorithm>
#include <ranges>

#include "geometry/assignment.hpp"
#include "track/motion_filter.hpp"

namespace frustum::tracking {
namespace {

constexpr double kMostBridgeCost = 6;

template <typename Links>
MotionFilter Follow(const Stretch& stretch, const Links& links) {
  MotionFilter filter(stretch, links.front());
  for (const Link link : links | std::views::drop(1)) filter.Add(link);
  return filter;
}

// `end` has followed one chain to its end, and `start` a later chain back to its start.
double BridgeGain(const MotionFilter& end, const MotionFilter& start, double seconds) {
  double gain = 0;
  if (end.IsAtRest() && start.IsAtRest()) {
    // The nearest chain in time wins, so that none between them is skipped.
    gain = kMostBridgeCost - 3 * (end.Place() - start.Place()).squaredNorm() - end.LookCost(start) -
           2 * seconds / kLongestHiddenAtRestSeconds;
  }
  if (seconds > kLongestHiddenSeconds) return gain;
  return std::max(gain, kMostBridgeCost - end.At(start.LastFrame()).CostOf(start) - 0.5 * seconds);
}

}  // namespace

std::vector<Chain> Bridge(const Stretch& stretch, std::vector<Chain> chains) {
  const auto first_frame = [](const Chain& chain) { return chain.front().frame; };
  std::ranges::stable_sort(chains, {}, first_frame);
  std::vector<MotionFilter> starts;
  std::vector<std::optional<int>> ids;
  for (const Chain& chain : chains) {
    starts.push_back(Follow(stretch, chain | std::views::reverse));
    ids.push_back(stretch.GivenId(chain));
  }
  std::vector<WeightedPair> candidates;
  for (std::size_t a = 0; a < chains.size(); ++a) {
    const MotionFilter end = Follow(stretch, chains[a]);
    const double longest = end.IsAtRest() ? kLongestHiddenAtRestSeconds : kLongestHiddenSeconds;
    std::size_t b =
        std::ranges::upper_bound(chains, end.LastFrame(), {}, first_frame) - chains.begin();
    for (; b < chains.size(); ++b) {
      const double seconds =
          stretch.Seconds(starts[b].LastFrame()) - stretch.Seconds(end.LastFrame());
      if (seconds > longest) break;
      const double gain = BridgeGain(end, starts[b], seconds);
      if (gain > 0 && !(ids[a] && ids[b])) candidates.push_back({a, b, gain});
    }
  }
  // The latest first, so that each chain already has all that follows it.
  const std::vector<WeightedPair> bridges = BestPairs(candidates);
  for (const auto& [a, b, gain] : bridges | std::views::reverse) {
    if (ids[a] && ids[b]) continue;
    chains[a].insert(chains[a].end(), chains[b].begin(), chains[b].end());
    chains[b] = {};
    if (ids[b]) ids[a] = ids[b];
  }
  std::erase_if(chains, [](const Chain& chain) { return chain.empty(); });
  return chains;
}

}  // namespace frustum::tracking
