#include "track/verdict.hpp"

#include <algorithm>

#include "core/upright.hpp"
#include "track/gathering.hpp"

namespace frustum::tracking {
namespace {

// The refiner learnt from the scans alone. A camera's or another detector's word raises the odds.
constexpr double kWitnessOdds = 20;
// Real scenery looks like a road user more often than the simulator's does. KITTI's train sequences
// score best from this factor down, and simulated drives from it up.
constexpr double kRealSceneryOdds = 0.125;
// The refiner judges a track's boxes, but its points may be wrong too. With this factor, simulated
// drives have about as many tracks that need an edit as their confidence says.
constexpr double kUnseenFaultOdds = 0.35;
// A confidence of 1 is for what a person has checked.
constexpr double kMostConfidence = 0.999;

double WithOdds(double chance, double factor) {
  return factor * chance / (factor * chance + 1 - chance);
}

void MoveBoxes(const TrackSample& sample, const Refinement& refined, Track& track) {
  std::size_t view = 0;
  for (std::size_t k = 0; k < track.states.size(); ++k) {
    if (view + 1 < sample.views.size() && sample.views[view].state < k) ++view;
    const auto& [shift, size, turn] = refined.boxes[view];
    LidarBox& box = track.states[k].box;
    box = {box.center + box.axes * shift.cast<double>(), size.cast<double>(),
           box.axes * YawAxes(turn)};
  }
}

}  // namespace

void ApplyRefinement(const TrackSample& sample, const Refinement& refined,
                     std::span<const std::string> classes, const TrackerOptions& options,
                     Track& track) {
  const bool has_witness = track.found_by != FoundBy::kScan || track.is_backed == true;
  double presence = WithOdds(refined.presence, has_witness ? kWitnessOdds : kRealSceneryOdds);
  if (track.standing == Standing::kCertain && has_witness) presence = 1;
  track.confidence =
      std::min(presence * WithOdds(refined.soundness, kUnseenFaultOdds), kMostConfidence);
  MoveBoxes(sample, refined, track);
  if (refined.class_index >= 0) {
    track.class_index = static_cast<int>(
        std::ranges::find(classes, refined.class_index, RefinerClass) - classes.begin());
  }
  if (track.standing == Standing::kCertain || (has_witness && track.standing == Standing::kKept))
    return;
  if (refined.class_index >= 0 && track.found_by == FoundBy::kScan && !track.is_fleeting)
    track.standing = presence >= options.min_track_score ? Standing::kKept : Standing::kRejected;
  if (track.standing == Standing::kRejected && presence < options.refinement.min_listed_presence)
    track.standing = Standing::kNoise;
}

}  // namespace frustum::tracking
