#pragma once

#include "frustum/frame.hpp"

namespace frustum {

/// How much of what stands around the vehicle in the second frame's scan also stands in the
/// first's, in 0..1, under the best motion that a vehicle could make in `seconds`. It uses no pose,
/// since poses may be missing or wrong.
double ScanOverlap(const Frame& first, const Frame& second, double seconds);

}  // namespace frustum
