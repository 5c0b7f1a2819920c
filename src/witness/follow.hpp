#pragma once

#include <span>

#include "label/labeller.hpp"
#include "propose/testimony.hpp"
#include "witness/stretch.hpp"

namespace frustum::witness {

/// An object that a camera found in one of a stretch's frames, and that no proposal matched.
struct CameraFind {
  std::size_t frame = 0;
  FrameObject object;
};

/// Adds each find to its frame's proposals, and follows it forwards and backwards through the scans
/// for as long as the networks see it. Where it meets a chain of proposals, it backs that instead.
/// `verdicts` has one for each chain, and the finds get chains after those.
void FollowFinds(std::span<const CameraFind> finds, const FrameSource& source,
                 const Labeller& labeller, Stretch& stretch, std::vector<Verdict>& verdicts);

}  // namespace frustum::witness
