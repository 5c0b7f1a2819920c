#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "track/ego_motion.hpp"

// A clip is a run of frames with no long pause, placed in one world. A tracklet is the observations
// of one object in a clip, before they are made into a track.

namespace frustum::tracking {

/// An observation's frame, and its place in that frame.
struct Slot {
  std::size_t frame = 0;
  std::size_t index = 0;
};

/// In the order of time, with at most one slot for a frame.
using Tracklet = std::vector<Slot>;

/// Whether one frame follows another with no long pause, and both or neither have a pose.
inline bool IsSameClip(const ObservedFrame& frame, const ObservedFrame& next,
                       const TrackerOptions& options) {
  return next.seconds - frame.seconds <= options.association.max_pause &&
         frame.world_from_upright.has_value() == next.world_from_upright.has_value();
}

/// The runs of frames that make one clip each.
std::vector<std::span<const ObservedFrame>> SplitIntoClips(std::span<const ObservedFrame> frames,
                                                           const TrackerOptions& options);

class Clip {
 public:
  explicit Clip(const TrackerOptions& options)
      : options_(options), ego_motion_(options.ego_motion) {}

  /// If the first frame has no pose, every frame's is estimated from the observations.
  void Append(ObservedFrame frame);
  /// Frees the frames before this one. The others keep their numbers.
  void ForgetBefore(std::size_t frame);

  const TrackerOptions& Options() const { return options_; }
  std::size_t Size() const { return forgotten_ + frames_.size(); }
  /// Whether the poses are the recording's own, so that a parked car stands still in the world.
  bool HasPoses() const { return first_from_given_.has_value(); }
  double Seconds(std::size_t frame) const { return Entry(frame).seconds - start_; }
  /// The median time from one frame to the next.
  double Period() const;
  /// The world is the first frame's upright frame.
  const Transform& WorldFromUpright(std::size_t frame) const { return Entry(frame).pose; }

  std::span<const Observation> Observations(std::size_t frame) const {
    return Entry(frame).observations;
  }
  const Observation& At(Slot slot) const { return Entry(slot.frame).observations[slot.index]; }
  const LidarBox& InWorld(Slot slot) const { return Entry(slot.frame).in_world[slot.index]; }

  /// The id that the input gives a tracklet, if any.
  std::optional<int> GivenId(const Tracklet& tracklet) const;

 private:
  struct PlacedFrame : ObservedFrame {
    Transform pose;
    std::vector<LidarBox> in_world;
  };

  const PlacedFrame& Entry(std::size_t frame) const { return frames_[frame - forgotten_]; }

  TrackerOptions options_;
  EgoMotion ego_motion_;
  double start_ = 0;
  std::optional<Transform> first_from_given_;
  std::size_t forgotten_ = 0;
  std::deque<PlacedFrame> frames_;
};

}  // namespace frustum::tracking
