#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "track/tracker.hpp"

// A stretch is a run of frames with no long pause, placed in one world. A chain is the observations
// of one object in a stretch, before they are made into a track.

namespace frustum::tracking {

/// An observation's frame, and its place in that frame.
struct Link {
  std::size_t frame = 0;
  std::size_t index = 0;
};

/// In the order of time, with at most one link for a frame.
using Chain = std::vector<Link>;

class Stretch {
 public:
  /// Where the frames have no poses, it estimates them from the observations.
  explicit Stretch(std::span<const ObservedFrame> frames);

  std::size_t Size() const { return frames_.size(); }
  /// Whether the poses are the recording's own, so that a parked car stands still in the world.
  bool HasPoses() const { return frames_[0].world_from_level.has_value(); }
  double Seconds(std::size_t frame) const { return frames_[frame].seconds - frames_[0].seconds; }
  /// The usual time from one frame to the next.
  double Period() const { return period_; }
  const Transform& WorldFromLevel(std::size_t frame) const { return poses_[frame]; }

  std::span<const Observation> Observations(std::size_t frame) const {
    return frames_[frame].observations;
  }
  const Observation& At(Link link) const { return frames_[link.frame].observations[link.index]; }
  const LevelBox& InWorld(Link link) const { return in_world_[link.frame][link.index]; }

  /// The id that the input gives a chain, if any.
  std::optional<int> GivenId(const Chain& chain) const;

 private:
  std::span<const ObservedFrame> frames_;
  double period_ = 0;
  std::vector<Transform> poses_;
  std::vector<std::vector<LevelBox>> in_world_;
};

}  // namespace frustum::tracking
