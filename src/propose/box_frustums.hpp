#pragma once

#include <span>

#include "propose/proposer.hpp"
#include "scan/point_grid.hpp"

namespace frustum {

/// A 3D box as an imagined level camera sees it, which faces the box from the LiDAR's place.
struct BoxView {
  View view;
  Box2d outline;
  Scan points;                         ///< Those in the box or near it.
  std::vector<std::uint32_t> indices;  ///< Theirs in the whole scan, ascending.
};

/// `grid` has the points of the frame, which must have its up.
BoxView ViewBox(const Frame& frame, const tracking::PointGrid& grid, const LidarBox& box);

/// Adds the frustum of that outline for each 3D box that is of a wanted class and holds a point.
void CutFrustumsAround(const Frame& frame, std::span<const FrameObject> boxes,
                       const ProposerOptions& options, Proposals& proposals);

}  // namespace frustum
