#pragma once

#include <span>

#include "core/frustum.hpp"

// A point's neighbourhood is what lies around it, seen from above. PointNet judges each point by
// itself and by the whole frustum, and so cannot easily tell what touches what.

namespace frustum {

/// Replaces each point's intensity and colour by four measures of its neighbourhood, all in 0..1:
///
/// - how high the point is above the lowest point within a metre or two;
/// - the same for the highest point of its own column, 0.4 m wide;
/// - how well its cluster fills the 2D box without going on past it, as an IoU;
/// - how long its cluster is.
///
/// A cluster is a set of touching columns that rise above the ground. These measures are part of
/// the model format: stored weights depend on them.
void DescribeNeighbourhoods(std::span<FrustumPoint> points);

}  // namespace frustum
