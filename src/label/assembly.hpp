#pragma once

#include <span>
#include <string>

#include "label/candidate.hpp"

// The last step: from a frame's candidates to its objects and their points.

namespace frustum {

struct AssemblyOptions {
  double min_score = 0;  ///< What a 2D box must score for its object to be kept.
  double nms_iou = 1;    ///< 3D boxes of one class that overlap by more are duplicates.
  /// With whole objects, one whose 3D box is far in doubt is weak, unless `min_score` is 0 or less.
  Protocol protocol = Protocol::kKitti;

  bool IsWhole() const { return protocol == Protocol::kWhole; }
};

/// Makes an object of every candidate, in their order.
///
/// A candidate is a duplicate if it is in the place of a better one of its class that is no
/// duplicate itself; it then scores far less. A weak candidate is never the better one of a pair
/// with one that is not weak. Only the kept ones claim points. A point that several claim goes to
/// the largest product of probability and 2D score, or on a tie to the first. Where objects are
/// whole, the quality of the 3D box counts in that product too.
FrameObjects AssembleObjects(std::span<const Candidate> candidates, const Scan& cloud,
                             std::span<const std::string> classes, const AssemblyOptions& options);

}  // namespace frustum
