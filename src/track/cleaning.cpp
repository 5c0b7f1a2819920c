#include "track/cleaning.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "geometry/overlap.hpp"
#include "track/shaping.hpp"

namespace frustum::tracking {
namespace {

double Evidence(const Clip& clip, const Tracklet& tracklet) {
  double sum = 0;
  for (const Slot slot : tracklet) sum += clip.At(slot).score;
  return sum;
}

// The tracklets that have been accepted, by frame, each with its box there.
using Occupants = std::vector<std::vector<std::pair<std::size_t, LidarBox>>>;

// The accepted tracklet, if any, in whose place most of this tracklet's observations are.
std::optional<std::size_t> FindHost(const Clip& clip, const Tracklet& tracklet,
                                    const Occupants& occupants) {
  std::map<std::size_t, std::size_t> shared;
  for (const Slot slot : tracklet) {
    const LidarBox& box = clip.At(slot).box;
    for (const auto& [host, other] : occupants[slot.frame]) {
      if (2 * (box.center - other.center).norm() > box.size.x() + other.size.x()) continue;
      if (IouBirdsEye(box, other) > clip.Options().refinement.duplicate_iou) ++shared[host];
    }
  }
  for (const auto [host, frames] : shared) {
    if (2 * frames > tracklet.size()) return host;
  }
  return std::nullopt;
}

}  // namespace

bool IsFleeting(const Clip& clip, const Tracklet& tracklet) {
  return tracklet.size() < 3 &&
         std::ranges::all_of(tracklet, [&](Slot slot) { return clip.At(slot).is_weak; });
}

std::vector<Tracklet> MergeDoubles(const Clip& clip, std::vector<Tracklet> tracklets) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(tracklets.size());
  for (const Tracklet& tracklet : tracklets)
    order.emplace_back(-Evidence(clip, tracklet), order.size());
  std::ranges::sort(order);
  std::vector<Tracklet> accepted;
  Occupants occupants(clip.Size());
  for (const auto& [evidence, k] : order) {
    Tracklet& tracklet = tracklets[k];
    if (const auto host =
            clip.GivenId(tracklet) ? std::nullopt : FindHost(clip, tracklet, occupants)) {
      if (IsFleeting(clip, tracklet)) continue;
      Tracklet both;
      std::ranges::set_union(accepted[*host], tracklet, std::back_inserter(both), {}, &Slot::frame,
                             &Slot::frame);
      accepted[*host] = std::move(both);
      continue;
    }
    if (!IsFleeting(clip, tracklet)) {
      const Track track = ShapeTrack(clip, tracklet, Guesses::kToCheck);
      for (std::size_t i = 0; i < track.states.size(); ++i)
        occupants[track.first_frame + i].emplace_back(accepted.size(), track.states[i].box);
    }
    accepted.push_back(std::move(tracklet));
  }
  return accepted;
}

Standing StandingByScores(const Clip& clip, const Tracklet& tracklet, double period) {
  const TrackerOptions& options = clip.Options();
  if (IsFleeting(clip, tracklet)) return Standing::kRejected;
  // With so few frames, an object cannot be expected to show again.
  if (clip.Size() < 3 || clip.GivenId(tracklet)) return Standing::kCertain;
  std::vector<double> scores;
  for (const Slot slot : tracklet) {
    if (clip.At(slot).is_certain) return Standing::kCertain;
    if (!clip.At(slot).is_weak) scores.push_back(clip.At(slot).score);
  }
  const bool is_long = static_cast<double>(clip.Size()) * period >
                       options.refinement.min_recording_time - period / 2;
  const double seen_for = static_cast<double>(scores.size()) * period;
  if (scores.empty() ||
      (is_long && seen_for < options.refinement.min_seen_time && 2 * scores.size() <= clip.Size()))
    return Standing::kRejected;
  std::ranges::sort(scores, std::greater());
  scores.resize(std::min<std::size_t>(scores.size(), 3));
  return std::reduce(scores.begin(), scores.end()) <
                 options.min_track_score * static_cast<double>(scores.size())
             ? Standing::kRejected
             : Standing::kKept;
}

}  // namespace frustum::tracking
