#pragma once

#include <optional>
#include <vector>

#include "track/motion_filter.hpp"

namespace frustum::tracking {

/// An object that is being followed, forwards or backwards in time.
struct ActiveTrack {
  /// Takes the observation that it was matched with.
  void Take(const Clip& clip, Slot slot);

  std::size_t number = 0;  ///< Its owner's name for it.
  std::optional<int> given_id;
  MotionFilter filter;
  double strong_seconds = 0;  ///< The time of its last observation that is not weak.
};

/// The number of the track that has each of a frame's observations.
using Owners = std::vector<std::optional<std::size_t>>;

/// One step of tracking. The tracks that have no observation in this frame compete for those that
/// have no owner, first for the strong ones. A strong one that none takes starts a track, which
/// gets `next_number`. Removes and returns the tracks that have waited too long for a strong
/// observation.
std::vector<ActiveTrack> MatchFrame(const Clip& clip, std::size_t frame,
                                    std::vector<ActiveTrack>& tracks, Owners& owners,
                                    std::size_t& next_number);

/// Sorts a clip's observations into tracklets. Each observation that is not weak ends up in one.
std::vector<Tracklet> Associate(const Clip& clip);

/// The tracklets of the proposer's weak boxes that are in none of `taken`. An object that shows
/// faintly in every frame has one, and so has many a post.
std::vector<Tracklet> AssociateFaint(const Clip& clip, std::span<const Tracklet> taken);

}  // namespace frustum::tracking
