#pragma once

#include <vector>

#include "track/stretch.hpp"

namespace frustum::tracking {

/// How long an object may be hidden, and still be known again.
inline constexpr double kLongestHiddenSeconds = 3;
/// The same for an object that stands in one place before and after.
inline constexpr double kLongestHiddenAtRestSeconds = 20;

/// Joins chains that end to chains that start later, where the motion of each leads to the other.
std::vector<Chain> Bridge(const Stretch& stretch, std::vector<Chain> chains);

}  // namespace frustum::tracking
