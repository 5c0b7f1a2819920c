#pragma once

#include <span>
#include <string>

#include "core/upright.hpp"
#include "label/candidate.hpp"
#include "propose/box_options.hpp"

// The last step: from a frame's candidates to its objects and their points.

namespace frustum {

/// The `nms_iou` for a detector's boxes. Two solid objects hardly overlap at all.
inline constexpr double kDetectorNmsIou = 0.1;

struct AssemblyOptions {
  double min_score = 0.25;  ///< What a 2D box must score for its object to be kept.
  /// 3D boxes of one class that overlap by more than this IoU are duplicates. 1 finds none.
  double nms_iou = kDetectorNmsIou;
  /// Whether objects are whole, as in a drive, and not only what their 2D boxes hold, as in KITTI's
  /// benchmark. They are then followed past an image's edge, and take the points that the LiDAR
  /// sees around whatever hides them from the cameras, but not those of the road. One whose 3D box
  /// is far in doubt is weak, unless `min_score` is 0 or less.
  bool completes = false;

  /// For the frames of a source. Without `nms_iou`, one camera's true boxes are never duplicates.
  static AssemblyOptions For(const FrameSource& source, const BoxOptions& boxes, double min_score,
                             std::optional<double> nms_iou);
  void Check() const;
};

/// Makes an object of every candidate, in their order.
///
/// A candidate is a duplicate if it is in the place of a better one of its class that is no
/// duplicate itself; it then scores far less. A weak candidate is never the better one of a pair
/// with one that is not weak. Only the kept ones claim points. A point that several claim goes to
/// the largest product of probability and 2D score, or on a tie to the first. Where objects are
/// completed, the quality of the 3D box counts in that product too.
FrameObjects AssembleObjects(std::span<const Candidate> candidates, const Scan& cloud,
                             std::size_t point_count, std::span<const std::string> classes,
                             const Upright& upright, const AssemblyOptions& options);

}  // namespace frustum
