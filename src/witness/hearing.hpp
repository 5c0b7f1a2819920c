#pragma once

#include "label/labeller.hpp"
#include "witness/look.hpp"
#include "witness/stretch.hpp"

namespace frustum::witness {

/// What a stretch is judged with.
struct Means {
  const FrameSource& source;
  const Detector& detector;  ///< For the 2D boxes, and for any 3D boxes in place of the proposer's.
  const Labeller& labeller;
  std::vector<std::string> detector_classes;
  double pace = 0;  ///< As PlanLooks() takes it.
};

struct HeardStretch {
  Stretch stretch;  ///< Its proposals are judged, and what only a camera found is among them.
  std::vector<Look> looks;
};

/// Proposes in every scan, links the proposals, searches the images that pay, and weighs what they
/// show. The outcome depends on nothing but the frames and the means.
HeardStretch HearStretch(std::span<const TimedFrame> frames, const Means& means);

}  // namespace frustum::witness
