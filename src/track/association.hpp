#pragma once

#include <vector>

#include "track/stretch.hpp"

namespace frustum::tracking {

/// Sorts a stretch's observations into chains. Each observation that is not weak ends up in one.
std::vector<Chain> Associate(const Stretch& stretch);

}  // namespace frustum::tracking
