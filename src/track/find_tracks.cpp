#include "track/find_tracks.hpp"

#include <algorithm>
#include <utility>

#include "track/association.hpp"
#include "track/cleaning.hpp"
#include "track/shaping.hpp"

namespace frustum::tracking {
namespace {

std::vector<Track> TrackClip(const Clip& clip, Extrapolation extrapolation, int& next_id) {
  std::vector<Tracklet> tracklets = MergeDoubles(clip, Associate(clip));
  const double period = clip.Period();
  std::erase_if(tracklets,
                [&](const Tracklet& tracklet) { return IsNoise(clip, tracklet, period); });
  std::ranges::sort(tracklets, {}, [](const Tracklet& tracklet) {
    return std::pair(tracklet[0].frame, tracklet[0].index);
  });
  std::vector<Track> tracks;
  for (const Tracklet& tracklet : tracklets) {
    const std::optional<int> given = clip.GivenId(tracklet);
    Track& track = tracks.emplace_back(ShapeTrack(clip, tracklet, extrapolation));
    track.id = given ? *given : next_id++;
    for (const Slot slot : tracklet) {
      track.found_by = std::max(track.found_by, clip.At(slot).found_by);
      track.is_backed = std::max(track.is_backed, clip.At(slot).is_backed);
    }
  }
  return tracks;
}

}  // namespace

std::vector<Track> FindTracks(std::span<ObservedFrame> frames, const TrackerOptions& options,
                              Extrapolation extrapolation, int& next_id) {
  std::vector<Track> tracks;
  for (const std::span<const ObservedFrame> part : SplitIntoClips(frames, options)) {
    Clip clip(options);
    const std::size_t first = part.data() - frames.data();
    for (ObservedFrame& frame : frames.subspan(first, part.size()))
      clip.Append({frame.seconds, frame.world_from_upright, std::exchange(frame.observations, {})});
    for (Track& track : TrackClip(clip, extrapolation, next_id)) {
      tracks.emplace_back(std::move(track)).first_frame += first;
    }
  }
  return tracks;
}

}  // namespace frustum::tracking
