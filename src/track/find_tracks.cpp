#include "track/find_tracks.hpp"

#include <algorithm>
#include <utility>

#include "track/association.hpp"
#include "track/cleaning.hpp"
#include "track/shaping.hpp"

namespace frustum::tracking {
namespace {

std::vector<Track> TrackClip(const Clip& clip, Guesses guesses, int& next_id) {
  std::vector<Tracklet> tracklets = Associate(clip);
  if (guesses == Guesses::kToCheck)
    std::ranges::move(AssociateFaint(clip, tracklets), std::back_inserter(tracklets));
  tracklets = MergeDoubles(clip, std::move(tracklets));
  const double period = clip.Period();
  std::ranges::sort(tracklets, {}, [](const Tracklet& tracklet) {
    return std::pair(tracklet[0].frame, tracklet[0].index);
  });
  std::vector<Track> tracks;
  for (const Tracklet& tracklet : tracklets) {
    const Standing standing = StandingByScores(clip, tracklet, period);
    if (standing == Standing::kRejected && guesses == Guesses::kNone) continue;
    const std::optional<int> given = clip.GivenId(tracklet);
    Track& track = tracks.emplace_back(ShapeTrack(clip, tracklet, guesses));
    track.id = given ? *given : next_id++;
    track.has_given_id = given.has_value();
    track.clip = {clip.HasPoses(), clip.Size(), period};
    track.is_fleeting = IsFleeting(clip, tracklet);
    track.standing = standing;
    for (const Slot slot : tracklet) {
      track.strong_observations += clip.At(slot).is_weak ? 0 : 1;
      track.found_by = std::max(track.found_by, clip.At(slot).found_by);
      track.is_backed = std::max(track.is_backed, clip.At(slot).is_backed);
    }
  }
  return tracks;
}

}  // namespace

std::vector<Track> FindTracks(std::span<ObservedFrame> frames, const TrackerOptions& options,
                              Guesses guesses, int& next_id) {
  std::vector<Track> tracks;
  for (const std::span<const ObservedFrame> part : SplitIntoClips(frames, options)) {
    Clip clip(options);
    const std::size_t first = part.data() - frames.data();
    for (ObservedFrame& frame : frames.subspan(first, part.size()))
      clip.Append({frame.seconds, frame.world_from_upright, std::exchange(frame.observations, {})});
    for (Track& track : TrackClip(clip, guesses, next_id)) {
      tracks.emplace_back(std::move(track)).first_frame += first;
    }
  }
  return tracks;
}

}  // namespace frustum::tracking
