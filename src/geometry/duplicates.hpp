#pragma once

#include <span>
#include <vector>

#include "frustum/instance.hpp"

namespace frustum {

/// Greedy non-maximum suppression in 3D. An instance is a duplicate if its IoU with a better one of
/// its class, which is no duplicate itself, exceeds `max_iou`. Of equal scores the first is better.
std::vector<bool> FindDuplicates(std::span<const Instance> instances, double max_iou);

}  // namespace frustum
