#pragma once

#include <optional>

#include "odometry/odometry.hpp"
#include "track/ego_motion.hpp"

namespace frustum::tracking {

/// Gives poses to frames that arrive with scans and with none. Each step comes from the scans, or
/// from the boxes where the scans do not show the way, so that the poses never jump.
class LivePoses {
 public:
  LivePoses(const Upright& upright, const EgoMotionOptions& options)
      : upright_(upright), odometry_(upright), guesses_(options) {}

  /// The next frame's `world_from_lidar`. `observed` is what the tracker takes of `found`.
  Transform Update(const Scan& scan, const FrameObjects& found, const ObservedFrame& observed);
  /// Whether the scans have lately shown the way, so that the ground stands still in the world.
  bool AreSure() const { return are_sure_; }

 private:
  Upright upright_;
  odometry::Odometry odometry_;
  EgoMotion guesses_;
  // Of the upright frame.
  Transform pose_ = Transform::Identity();
  Transform last_guess_ = Transform::Identity();
  Transform world_from_piece_ = Transform::Identity();
  bool are_sure_ = false;
};

}  // namespace frustum::tracking
