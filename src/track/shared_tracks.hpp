#pragma once

#include "core/ranks.hpp"
#include "track/find_tracks.hpp"

// Ranks that have all linked the same tracks share their refinement. Each takes a stretch of the
// frames, and the tracks that start in it.

namespace frustum::tracking {

struct TrackShare {
  TrackShare(std::span<const Track> tracks, std::size_t frames, Part rank);

  bool Has(const Track& track) const {
    return track.first_frame >= first && track.first_frame < stretch_end;
  }

  std::size_t first = 0;
  std::size_t stretch_end = 0;
  std::size_t end = 0;  ///< Of the frames that its tracks are in.
};

/// Gives every rank what each has made of the tracks in its share.
void JoinShares(std::span<Track> tracks, const TrackShare& share, const Ranks& ranks);

}  // namespace frustum::tracking
