#include "track/refine.hpp"

#include <algorithm>

#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/remarks.hpp"
#include "track/given_ids.hpp"
#include "track/observe.hpp"
#include "track/scan_evidence.hpp"

namespace frustum::tracking {

RefinedTracks::RefinedTracks(std::span<const std::size_t> sequence_sizes, const FrameSupply& supply,
                             const TrackerOptions& options, std::vector<std::string> classes,
                             Reporter& reporter)
    : options_(options), classes_(std::move(classes)) {
  Link(sequence_sizes, supply, reporter);
  ListVisits(/*with_guesses=*/true);
  CheckAgainstScans(supply, reporter);
  ListVisits(/*with_guesses=*/false);
  WarnIfUnrelated(sequence_sizes.size(), reporter);
}

void RefinedTracks::Link(std::span<const std::size_t> sequence_sizes, const FrameSupply& supply,
                         Reporter& reporter) {
  Remarks once(&reporter);
  for (const std::size_t size : sequence_sizes) {
    const std::size_t first = frames_.size();
    OrderedMap(
        size, [&](std::size_t k) { return supply(first + k, /*with_points=*/false); },
        [&](const FoundFrame& read) {
          const ObservedFrame* previous = frames_.size() == first ? nullptr : &frames_.back();
          frames_.push_back(Observe(read.frame, read.found, previous, options_, classes_,
                                    instances_.emplace_back()));
          frames_.back().observations.shrink_to_fit();
          kept_ += std::ranges::count(frames_.back().observations, false, &Observation::is_weak);
        });
    SettleGivenIds(std::span(frames_).subspan(first), options_, once);
  }
  int next_id = 1;
  for (const ObservedFrame& frame : frames_) {
    for (const Observation& one : frame.observations)
      next_id = std::max(next_id, IdAfter(one.given_id));
  }
  std::size_t first = 0;
  for (const std::size_t size : sequence_sizes) {
    for (Track& track : FindTracks(std::span(frames_).subspan(first, size), options_,
                                   Extrapolation::kBeyondEnds, next_id)) {
      tracks_.emplace_back(std::move(track)).first_frame += first;
    }
    first += size;
  }
}

void RefinedTracks::ListVisits(bool with_guesses) {
  visits_.assign(frames_.size(), {});
  for (const Track& track : tracks_) {
    for (std::size_t k = 0; k < track.states.size(); ++k) {
      const TrackState& state = track.states[k];
      const std::size_t frame = track.first_frame + k;
      if (state.is_guess && !with_guesses) continue;
      visits_[frame].push_back(
          {&track, &state,
           state.observation ? instances_[frame][*state.observation] : std::uint16_t{0}});
    }
  }
  // Where two tracks would fill the same place, the better one does.
  for (std::vector<Visit>& visits : visits_) {
    std::ranges::stable_sort(visits, std::greater(),
                             [](const Visit& visit) { return visit.track->score; });
  }
}

TrackedFrame RefinedTracks::Visited(std::size_t frame, const FoundFrame& untracked) const {
  const auto& [objects, point_instances, probabilities] = untracked.found;
  if (point_instances.size() != untracked.frame.cloud.points.size() ||
      std::ranges::any_of(point_instances,
                          [count = objects.size()](std::size_t k) { return k > count; })) {
    throw OptionError(
        "point_instances must have a number for each point, from 0 to the number of objects");
  }
  if (!instances_.at(frame).empty() && instances_[frame].back() > objects.size())
    throw OptionError("a frame's objects have changed during tracking");
  return {untracked.frame, untracked.found, visits_[frame], options_.refinement};
}

void RefinedTracks::CheckAgainstScans(const FrameSupply& supply, Reporter& reporter) {
  std::vector<std::vector<PointSupport>> supports(tracks_.size());
  for (std::size_t k = 0; k < tracks_.size(); ++k) supports[k].reserve(tracks_[k].states.size());
  std::vector<double> seconds;
  OrderedMap(
      "Tracking objects", reporter, frames_.size(),
      [&](std::size_t k) { return Visited(k, supply(k, /*with_points=*/true)).Support(); },
      [&](const std::vector<PointSupport>& of_frame) {
        const std::size_t frame = seconds.size();
        for (std::size_t k = 0; k < of_frame.size(); ++k)
          supports[visits_[frame][k].track - tracks_.data()].push_back(of_frame[k]);
        seconds.push_back(frames_[frame].seconds);
      });
  for (std::size_t k = 0; k < tracks_.size(); ++k) {
    ConfirmGuesses(tracks_[k], supports[k], std::span(seconds).subspan(tracks_[k].first_frame),
                   options_.refinement);
    GrowToPoints(tracks_[k], supports[k], options_.refinement);
  }
}

// A link joins two detected boxes of one track. Frames that do not belong together give few links.
void RefinedTracks::WarnIfUnrelated(std::size_t sequences, Reporter& reporter) const {
  constexpr std::size_t kLeastFrames = 8;  // In a shorter recording, every track is short.
  std::size_t boxes = 0;
  std::size_t detected = 0;
  for (std::size_t k = 0; k < frames_.size(); ++k) {
    boxes += visits_[k].size();
    detected += visits_[k].size() - std::ranges::count(visits_[k], 0, &Visit::instance);
  }
  const bool are_most_dropped = 2 * boxes < kept_;
  const bool are_most_alone =
      frames_.size() >= kLeastFrames * sequences && 2 * (detected - tracks_.size()) < kept_;
  if (!are_most_dropped && !are_most_alone) return;
  reporter.Warn(
      fmt::format("most objects {}: are the frames of one recording, are their times in seconds, "
                  "and are their poses right?",
                  are_most_dropped ? "were dropped, since they show in too few frames"
                                   : "match no object of another frame"));
}

FrameObjects RefinedTracks::ObjectsOf(std::size_t frame, const FoundFrame& untracked) const {
  return Visited(frame, untracked).Objects(classes_);
}

}  // namespace frustum::tracking
