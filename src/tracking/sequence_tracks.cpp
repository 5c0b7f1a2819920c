#include "tracking/sequence_tracks.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/ordered_map.hpp"
#include "frustum/error.hpp"
#include "tracking/scan_evidence.hpp"

namespace frustum::tracking {
namespace {

// A weak box that scores less shows nothing, or the vehicle itself.
constexpr double kLeastUsefulScore = 0.05;

}  // namespace

SequenceTracks::SequenceTracks(const TrackInput& input, const Sequence& sequence,
                               std::vector<std::string>& classes, int& next_id, Reporter& reporter)
    : input_(input), sequence_(sequence) {
  OrderedMap(
      sequence.frames.size(),
      [&](std::size_t k) {
        const std::string& id = sequence.frames[k].id;
        const Frame frame{.id = id, .views = input.source.ReadBlankViews(id)};
        return std::pair(input.untracked.ReadObjects(frame, input.min_score), Upright(frame.views));
      },
      [&](const std::pair<FrameObjects, Upright>& read) {
        Observe(frames_.size(), read.first, read.second, classes);
      });
  SettleGivenIds(frames_, reporter);
  for (const ObservedFrame& frame : frames_) {
    for (const Observation& one : frame.observations)
      next_id = std::max(next_id, IdAfter(one.given_id));
  }
}

void SequenceTracks::Observe(std::size_t frame, const FrameObjects& found, const Upright& upright,
                             std::vector<std::string>& classes) {
  const auto& [id, moment] = sequence_.frames[frame];
  ObservedFrame& observed = frames_.emplace_back(moment.seconds);
  if (moment.world_from_lidar)
    observed.world_from_level = *moment.world_from_lidar * Transform(upright.Axes(0));
  std::vector<std::uint16_t>& instances = instances_.emplace_back();
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    const FrameObject& object = found.objects[k];
    if (!FindClass(classes, object.class_name)) classes.push_back(object.class_name);
    if (classes.size() > kMaxClasses) {
      throw InputError(input_.untracked.Root(),
                       fmt::format("has more classes than the limit of {}", kMaxClasses));
    }
    const bool is_weak = object.status == ObjectStatus::kWeak;
    if (object.status == ObjectStatus::kDuplicate || (is_weak && object.score < kLeastUsefulScore))
      continue;
    Observation one{FindClass(classes, object.class_name).value_or(0),
                    LevelBox::From(object.box, upright), std::clamp(object.score, 0.0, 1.0),
                    is_weak, object.track};
    for (const Sighting& sighting : object.sightings) {
      if (!sighting.track) continue;
      if (!input_.are_ids_shared) one.camera_ids.emplace_back(sighting.view, *sighting.track);
      if (input_.are_ids_shared && !one.given_id) one.given_id = sighting.track;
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

std::pair<Frame, FrameObjects> SequenceTracks::ReadUntracked(std::size_t frame) const {
  const std::string& id = sequence_.frames[frame].id;
  Frame read{id, input_.source.ReadCloud(id), input_.source.ReadBlankViews(id)};
  FrameObjects found = input_.untracked.ReadWithPoints(read, input_.min_score);
  if (!instances_[frame].empty() && instances_[frame].back() > found.objects.size()) {
    throw InputError(input_.untracked.Root(), "has changed during the run");
  }
  return {std::move(read), std::move(found)};
}

void SequenceTracks::Find(const TrackerOptions& options, int& next_id,
                          const std::function<void()>& on_scan) {
  tracks_ = FindTracks(frames_, options, next_id);
  ListVisits(/*with_guesses=*/true);
  std::vector<std::vector<Glimpse>> glimpses(tracks_.size());
  std::size_t done = 0;
  OrderedMap(
      frames_.size(),
      [&](std::size_t k) {
        const auto [frame, found] = ReadUntracked(k);
        return TrackedFrame(frame.cloud, Upright(frame.views), found, visits_[k]).Glimpses();
      },
      [&](const std::vector<Glimpse>& of_frame) {
        for (std::size_t k = 0; k < of_frame.size(); ++k) {
          glimpses[visits_[done][k].track - tracks_.data()].push_back(of_frame[k]);
        }
        ++done;
        on_scan();
      });
  std::vector<double> seconds;
  seconds.reserve(frames_.size());
  for (const ObservedFrame& frame : frames_) seconds.push_back(frame.seconds);
  for (std::size_t k = 0; k < tracks_.size(); ++k) {
    ConfirmGuesses(tracks_[k], glimpses[k], std::span(seconds).subspan(tracks_[k].first_frame));
    GrowToPoints(tracks_[k], glimpses[k]);
  }
  ListVisits(/*with_guesses=*/false);
}

std::pair<Frame, FrameObjects> SequenceTracks::ObjectsOf(
    std::size_t frame, std::span<const std::string> classes) const {
  auto [read, found] = ReadUntracked(frame);
  FrameObjects tracked =
      TrackedFrame(read.cloud, Upright(read.views), found, visits_[frame]).Objects(classes);
  return {std::move(read), std::move(tracked)};
}

}  // namespace frustum::tracking
