#pragma once

#include <memory>

#include "engine/spec_segmenter.hpp"
#include "train/models/pointnet/frustum_net.hpp"

namespace frustum {

/// Inference with LibTorch's own operations, which the fast paths are compared with. A GPU takes
/// a call's frustums as one ragged batch, and a CPU takes them one by one.
class PlainSegmenter : public SpecSegmenter {
 public:
  explicit PlainSegmenter(std::shared_ptr<const FrustumNet> net)
      : SpecSegmenter(net->Spec()), net_(std::move(net)) {}

  std::string Path() const override { return "LibTorch's operations"; }

  std::function<void()> FirstNetworkOn(std::span<const Frustum> frustums) const override;

  /// Run(), as one batch on any device. The host waits for the device once, at the end.
  void RunBatch(std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates,
                std::span<FrustumBox> boxes) const;

 protected:
  void Run(std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates,
           std::span<FrustumBox> boxes) const override;

 private:
  std::shared_ptr<const FrustumNet> net_;
};

}  // namespace frustum
