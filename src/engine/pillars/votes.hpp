#pragma once

#include <vector>

#include "engine/pillars/pillar_net.hpp"
#include "frustum/object.hpp"

// Each pillar of an object votes for the object's box. Most centres are in empty space, where the
// network has no cell.

namespace frustum {

/// The values from kToCenter to kFirstClass that a pillar with this foot should have for a box.
using BoxCode = Eigen::Matrix<float, 1, kFirstClass - kToCenter>;
BoxCode EncodeBox(const LidarBox& box, const Eigen::Vector3f& foot);

/// The objects that the pillars vote for, the surest first, in the pillars' frame. Each has a
/// class, a box, and as its score the chance that it is an object.
std::vector<FrameObject> CountVotes(const Pillars& pillars, const CellValues& outputs,
                                    std::span<const std::string> classes);

}  // namespace frustum
