#include "track/cleaning.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "geometry/overlap.hpp"
#include "track/shaping.hpp"

namespace frustum::tracking {
namespace {

// Of two footprints, above which they show the same thing.
constexpr double kDoubleIou = 0.15;
constexpr double kLeastSeenSeconds = 0.35;

double Evidence(const Stretch& stretch, const Chain& chain) {
  double sum = 0;
  for (const Link link : chain) sum += stretch.At(link).score;
  return sum;
}

// The chains that have been accepted, by frame, each with its box there.
using Occupants = std::vector<std::vector<std::pair<std::size_t, LevelBox>>>;

// The accepted chain, if any, in whose place most of this chain's observations are.
std::optional<std::size_t> FindHost(const Stretch& stretch, const Chain& chain,
                                    const Occupants& occupants) {
  std::map<std::size_t, std::size_t> shared;
  for (const Link link : chain) {
    const LevelBox& box = stretch.At(link).box;
    for (const auto& [host, other] : occupants[link.frame]) {
      if (2 * (box.center - other.center).norm() > box.size.x() + other.size.x()) continue;
      if (IouBirdsEye(box.AsBox3d(), other.AsBox3d()) > kDoubleIou) ++shared[host];
    }
  }
  for (const auto [host, frames] : shared) {
    if (2 * frames > chain.size()) return host;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Chain> MergeDoubles(const Stretch& stretch, std::vector<Chain> chains) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(chains.size());
  for (const Chain& chain : chains) order.emplace_back(-Evidence(stretch, chain), order.size());
  std::ranges::sort(order);
  std::vector<Chain> accepted;
  Occupants occupants(stretch.Size());
  for (const auto& [evidence, k] : order) {
    Chain& chain = chains[k];
    if (const auto host =
            stretch.GivenId(chain) ? std::nullopt : FindHost(stretch, chain, occupants)) {
      Chain both;
      std::ranges::set_union(accepted[*host], chain, std::back_inserter(both), {}, &Link::frame,
                             &Link::frame);
      accepted[*host] = std::move(both);
      continue;
    }
    const Track track = ShapeTrack(stretch, chain, {.guesses_beyond_ends = true});
    for (std::size_t i = 0; i < track.states.size(); ++i) {
      occupants[track.first_frame + i].emplace_back(accepted.size(), track.states[i].box);
    }
    accepted.push_back(std::move(chain));
  }
  return accepted;
}

bool IsNoise(const Stretch& stretch, const Chain& chain, const TrackerOptions& options) {
  // With so few frames, an object cannot be expected to show again.
  if (stretch.Size() < 3 || stretch.GivenId(chain)) return false;
  std::vector<double> scores;
  for (const Link link : chain) {
    if (!stretch.At(link).is_weak) scores.push_back(stretch.At(link).score);
  }
  const double seen_for = static_cast<double>(scores.size()) * stretch.Period();
  if (seen_for < kLeastSeenSeconds && 2 * scores.size() <= stretch.Size()) return true;
  std::ranges::sort(scores, std::greater());
  scores.resize(std::min<std::size_t>(scores.size(), 3));
  return std::reduce(scores.begin(), scores.end()) <
         options.min_track_score * static_cast<double>(scores.size());
}

}  // namespace frustum::tracking
