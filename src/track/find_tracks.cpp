#include "track/find_tracks.hpp"

#include <algorithm>
#include <map>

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
    tracks.emplace_back(ShapeTrack(clip, tracklet, extrapolation)).id = given ? *given : next_id++;
  }
  return tracks;
}

}  // namespace

void SettleGivenIds(std::span<ObservedFrame> frames, Reporter& reporter) {
  std::size_t given = 0;
  std::size_t repeated = 0;
  for (ObservedFrame& frame : frames) {
    std::map<int, Observation*> holders;
    for (Observation& one : frame.observations) {
      if (!one.given_id || one.is_weak) continue;
      ++given;
      Observation*& holder = holders[*one.given_id];
      Observation* loser =
          holder == nullptr || one.score > holder->score ? std::exchange(holder, &one) : &one;
      if (loser == nullptr) continue;
      loser->given_id.reset();
      ++repeated;
    }
  }
  if (3 * repeated <= given) return;
  reporter.Warn("the input's track ids are not used, since many boxes of one frame share an id");
  for (ObservedFrame& frame : frames) {
    for (Observation& one : frame.observations) one.given_id.reset();
  }
}

std::vector<Track> FindTracks(std::span<const ObservedFrame> frames, const TrackerOptions& options,
                              Extrapolation extrapolation, int& next_id) {
  std::vector<Track> tracks;
  for (std::size_t first = 0, end = 1; first < frames.size(); ++end) {
    if (end < frames.size() &&
        frames[end].seconds - frames[end - 1].seconds <= options.association.max_pause)
      continue;
    Clip clip(options);
    for (std::size_t k = first; k < end; ++k) clip.Append(frames[k]);
    for (Track& track : TrackClip(clip, extrapolation, next_id)) {
      tracks.emplace_back(std::move(track)).first_frame += first;
    }
    first = end;
  }
  return tracks;
}

}  // namespace frustum::tracking
