#pragma once

#include <memory>
#include <span>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/object.hpp"
#include "frustum/tracker_options.hpp"

// Both trackers need each frame's moment, with rising times. All frames have a pose, or none has.

namespace frustum {

/// Follows objects as their frames arrive. It never looks ahead, and its memory is bounded.
/// Frames with no poses get them from their scans, where those show the way.
class Tracker {
 public:
  explicit Tracker(const TrackerOptions& options = {});
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  /// Gives each kept object of the next frame a track and a velocity. It changes nothing else.
  void Update(const Frame& frame, FrameObjects& found);

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Tracks a whole recording, as `frustum infer` does. Since it sees every frame at once, it also
/// drops false objects, fills in missed ones, and improves the boxes and the points' labels.
/// Frames with no poses get them from their scans, where those show the way.
std::vector<FrameObjects> Refine(std::span<const Frame> frames, std::span<const FrameObjects> found,
                                 const TrackerOptions& options = {});

}  // namespace frustum
