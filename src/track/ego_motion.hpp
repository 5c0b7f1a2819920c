#pragma once

#include <optional>
#include <vector>

#include "track/find_tracks.hpp"

namespace frustum::tracking {

/// For a recording with no poses: the motion over flat ground under which most objects stand still.
/// It drifts, and in dense traffic it follows the traffic, so it serves only to tell which box is
/// which.
class EgoMotion {
 public:
  struct Landmark {
    Eigen::Vector2d place;
    int class_index = 0;
  };

  explicit EgoMotion(const EgoMotionOptions& options) : options_(options) {}

  /// The next frame's `world_from_upright`.
  Transform Update(const ObservedFrame& frame);

 private:
  EgoMotionOptions options_;
  Transform pose_ = Transform::Identity();
  std::optional<double> seconds_;        // Of the last frame.
  std::vector<Landmark> landmarks_;      // Of the last frame.
  std::optional<Eigen::Vector3d> rate_;  // The last known step, for one second.
};

}  // namespace frustum::tracking
