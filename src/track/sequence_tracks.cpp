#include "track/sequence_tracks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "frustum/error.hpp"
#include "track/scan_evidence.hpp"

namespace frustum::tracking {
namespace {

// A weak box that scores less shows nothing, or the vehicle itself.
constexpr double kLeastUsefulScore = 0.05;

}  // namespace

void SequenceTracks::SettleIds(int& next_id, Reporter& reporter) {
  SettleGivenIds(frames_, reporter);
  for (const ObservedFrame& frame : frames_) {
    for (const Observation& one : frame.observations)
      next_id = std::max(next_id, IdAfter(one.given_id));
  }
}

void SequenceTracks::Observe(const Moment& moment, const Upright& upright,
                             const FrameObjects& found, std::vector<std::string>& classes) {
  ObservedFrame& observed = frames_.emplace_back(moment.seconds);
  if (moment.world_from_lidar)
    observed.world_from_level = *moment.world_from_lidar * Transform(upright.Axes(0));
  std::vector<std::uint16_t>& instances = instances_.emplace_back();
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    const FrameObject& object = found.objects[k];
    if (!FindClass(classes, object.class_name)) classes.push_back(object.class_name);
    if (classes.size() > kMaxClasses) {
      throw Error(fmt::format("the results have more classes than the limit of {}", kMaxClasses));
    }
    const bool is_weak = object.status == ObjectStatus::kWeak;
    if (object.status == ObjectStatus::kDuplicate || (is_weak && object.score < kLeastUsefulScore))
      continue;
    Observation one{FindClass(classes, object.class_name).value_or(0),
                    LevelBox::From(object.box, upright), std::clamp(object.score, 0.0, 1.0),
                    is_weak, object.track};
    for (const Sighting& sighting : object.sightings) {
      if (!sighting.track) continue;
      if (!are_ids_shared_) one.camera_ids.emplace_back(sighting.view, *sighting.track);
      if (are_ids_shared_ && !one.given_id) one.given_id = sighting.track;
    }
    observed.observations.push_back(std::move(one));
    instances.push_back(static_cast<std::uint16_t>(k + 1));
  }
}

void SequenceTracks::ListVisits(bool with_guesses) {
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

void SequenceTracks::Find(const TrackerOptions& options, int& next_id) {
  tracks_ = FindTracks(frames_, options, next_id);
  ListVisits(/*with_guesses=*/true);
  glimpses_.resize(tracks_.size());
}

std::vector<Glimpse> SequenceTracks::Look(std::size_t frame,
                                          const UntrackedFrame& untracked) const {
  const auto& [cloud, upright, found] = untracked;
  return TrackedFrame(cloud, upright, found, visits_[frame]).Glimpses();
}

void SequenceTracks::Record(std::span<const Glimpse> of_frame) {
  const std::vector<Visit>& visits = visits_[frames_recorded_++];
  for (std::size_t k = 0; k < of_frame.size(); ++k) {
    glimpses_[visits[k].track - tracks_.data()].push_back(of_frame[k]);
  }
}

void SequenceTracks::Finish() {
  const std::vector<std::vector<Glimpse>> glimpses = std::exchange(glimpses_, {});
  std::vector<double> seconds;
  seconds.reserve(frames_.size());
  for (const ObservedFrame& frame : frames_) seconds.push_back(frame.seconds);
  for (std::size_t k = 0; k < tracks_.size(); ++k) {
    ConfirmGuesses(tracks_[k], glimpses[k], std::span(seconds).subspan(tracks_[k].first_frame));
    GrowToPoints(tracks_[k], glimpses[k]);
  }
  ListVisits(/*with_guesses=*/false);
}

FrameObjects SequenceTracks::ObjectsOf(std::size_t frame, const UntrackedFrame& untracked,
                                       std::span<const std::string> classes) const {
  const auto& [cloud, upright, found] = untracked;
  return TrackedFrame(cloud, upright, found, visits_[frame]).Objects(classes);
}

}  // namespace frustum::tracking
