#pragma once

#include "frustum/object.hpp"

namespace frustum {

/// Puts the kept objects before the others, each in the order that they had, and numbers the
/// points to match. Files and front ends all list objects so, and thus agree on their numbers.
FrameObjects WithKeptFirst(FrameObjects found);

}  // namespace frustum
