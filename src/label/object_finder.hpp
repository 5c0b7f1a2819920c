#pragma once

#include <utility>
#include <vector>

#include "label/assembly.hpp"
#include "label/camera_merge.hpp"

namespace frustum {

/// A frame's objects, and what became of the 2D boxes that gave none.
struct LabelledFrame {
  Frame frame;  ///< With its up settled, and with no pixels.
  FrameObjects found;
  std::vector<SkippedBox> empty_boxes;
  std::vector<std::string> other_classes;  ///< One for each box whose class is not wanted.
};

/// Takes one frame from its frustums to its objects. It stops twice for the networks, so that
/// several frames can share their batches:
///
///     networks -> merge the cameras, cut the whole objects -> networks -> assemble
class ObjectFinder {
 public:
  /// The frame must have its up. The cut's options must outlive the finder.
  ObjectFinder(Frame frame, Proposals cut, const ProposerOptions& cut_options,
               const AssemblyOptions& options);

  /// The frustums that wait for the networks. Their estimates go to the next step, in this order.
  std::vector<Frustum> TakeFrustums() { return std::exchange(cut_.frustums, {}); }
  /// Groups what the cameras saw, and cuts a new frustum for each object that no camera saw whole.
  void Merge(std::span<const FrustumEstimate> estimates);
  LabelledFrame Assemble(std::span<const FrustumEstimate> estimates);

 private:
  void JoinImagined(std::vector<Candidate>& objects);
  void StandUp(Candidate& candidate) const;

  const ProposerOptions& cut_options_;
  AssemblyOptions options_;
  Frame frame_;
  Proposals cut_;
  std::vector<CandidateGroup> groups_;
  std::vector<Candidate> imagined_;          // Those that come from 3D boxes.
  std::vector<std::size_t> waiting_groups_;  // For each of the second frustums.
};

}  // namespace frustum
