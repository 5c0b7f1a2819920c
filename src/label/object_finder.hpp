#pragma once

#include <vector>

#include "label/assembly.hpp"
#include "label/camera_merge.hpp"

namespace frustum {

/// Takes one frame from its 2D boxes to its objects. It stops twice for the networks, so that
/// several frames can share their batches:
///
///     cut -> networks -> merge the cameras, cut the whole objects -> networks -> assemble
class ObjectFinder {
 public:
  /// Cuts a frustum for each 2D box. The segmenter must outlive the finder. The frame's images are
  /// dropped, and so are its points unless `keeps_points` is set or the later steps need them.
  ObjectFinder(Frame frame, const FrameDetections& detections, const Segmenter& segmenter,
               const AssemblyOptions& options, bool keeps_points = false);

  /// The frustums that wait for the networks. Their estimates go to the next step, in this order.
  std::vector<Frustum> TakeFrustums() { return std::exchange(cut_.frustums, {}); }
  /// Groups what the cameras saw, and cuts a new frustum for each object that no camera saw whole.
  void Merge(std::span<const FrustumEstimate> estimates);
  FrameObjects Assemble(std::span<const FrustumEstimate> estimates);

  const Frame& GetFrame() const { return frame_; }
  const CutFrame& Cut() const { return cut_; }

 private:
  CutOptions cut_options_;
  AssemblyOptions options_;
  Frame frame_;
  std::size_t point_count_;
  Upright upright_;
  CutFrame cut_;
  std::vector<CandidateGroup> groups_;
  std::vector<std::size_t> waiting_groups_;  // For each of the second frustums.
};

/// All the steps, for one frame by itself.
FrameObjects FindObjects(Frame frame, const FrameDetections& detections, const Segmenter& segmenter,
                         const AssemblyOptions& options);

}  // namespace frustum
