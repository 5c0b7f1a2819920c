#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "core/device.hpp"
#include "core/labelled_scan.hpp"
#include "engine/pillars/pillar_net.hpp"
#include "frustum/frame.hpp"
#include "frustum/object.hpp"

namespace frustum {

/// A proposal that scores less would hardly ever be kept, even by a track. So it goes to the
/// networks only if a camera raises its score.
inline constexpr double kLeastProposalScore = 0.3;

/// KITTI's labels are tighter than a road user is. These shares of a proposal's length, width and
/// height gave the best boxes on its train frames.
inline constexpr std::array kKittiShares{0.92, 0.84, 0.96};

/// Finds objects in a scan, with no camera. Safe to use from several threads.
class ScanProposer {
 public:
  ScanProposer(const std::filesystem::path& file, const Device& device, double reach);

  const std::vector<std::string>& Classes() const { return net_->Spec().classes; }
  /// Each has a class, a score and a box in the LiDAR frame. The frame must have its up.
  std::vector<FrameObject> Propose(const Frame& frame) const;
  std::vector<FrameObject> Propose(const LabelledScan& scan) const {
    return Propose(
        {.cloud = {scan.points}, .up = Eigen::Vector3d::UnitZ(), .protocol = scan.protocol});
  }

 private:
  std::unique_ptr<const PillarNet> net_;
  double reach_;
};

}  // namespace frustum
