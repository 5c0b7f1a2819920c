#pragma once

#include <vector>

#include "witness/stretch.hpp"

namespace frustum::witness {

/// For each frame, the views whose images are to be searched.
using LookPlan = std::vector<std::vector<std::size_t>>;

/// Gives each camera a turn every `pace` seconds, in which it takes the image that best shows what
/// is still in doubt. It lets the turn pass if nothing is, and it has hardly moved since its last
/// look. A `pace` of 0 takes every image. The stretch must be linked.
LookPlan PlanLooks(const Stretch& stretch, double pace);

}  // namespace frustum::witness
