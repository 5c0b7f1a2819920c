#pragma once

#include <optional>
#include <span>

#include "frustum/calibration.hpp"

namespace frustum {

/// A hole of at most this many seconds between two poses is bridged.
inline constexpr double kLongestPoseHole = 2.05;
/// The motion is carried on for this many seconds before the first pose, and after the last.
inline constexpr double kLongestExtrapolation = 0.55;

/// The pose at `time`, among poses whose `seconds` ascend. Unset where none is near enough.
std::optional<Transform> PoseAt(std::span<const double> seconds, std::span<const Transform> poses,
                                double time);

}  // namespace frustum
