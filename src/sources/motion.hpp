#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "geometry/twist.hpp"

// A recording's motion is what a run has settled about the way of its LiDAR: the poses that take
// the place of missing or wrong ones, and the velocities by which sweeps are deskewed.

namespace frustum {

struct FrameMotion {
  std::optional<Transform> world_from_lidar{};
  std::optional<Twist> velocity{};  ///< Set only where points have times.
};

struct SequenceMotion {
  std::string made_from;  ///< Stands for all that it depends on.
  bool comes_deskewed = false;
  /// What the user is told. Either may be empty.
  std::string note{};
  std::string warning{};
  std::map<std::string, FrameMotion> frames{};  ///< Empty where the recording needs no change.
};

struct Motion {
  bool trusts_poses = false;
  std::map<std::string, SequenceMotion> sequences{};
};

std::string FormatMotion(const Motion& motion);
Motion ParseMotion(std::string_view text, const std::filesystem::path& origin);

}  // namespace frustum
