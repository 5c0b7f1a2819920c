#pragma once

#include <memory>

#include "engine/folded_model.hpp"
#include "engine/spec_segmenter.hpp"
#include "train/models/pointnet/batch_stages.hpp"
#include "train/models/pointnet/packed_mlp.hpp"

namespace frustum {

/// Frustum-PointNet inference for a GPU. A call's frustums are one ragged batch, which goes through
/// chains of per-point layers and the stages between them in turn. LibTorch supplies the memory,
/// and the chains for which there is no kernel. It also runs on a CPU, slowly.
class BatchSegmenter : public SpecSegmenter {
 public:
  /// Throws a KernelError if a chain's kernel fails its check.
  BatchSegmenter(const FoldedModel& model, const Device& device);

  /// The name and the widths of each chain that has no kernel.
  const std::vector<std::string>& Unfused() const { return unfused_; }

  std::string Path() const override;
  std::function<void()> FirstNetworkOn(std::span<const Frustum> frustums) const override;

 protected:
  void Run(std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates,
           std::span<FrustumBox> boxes) const override;

 private:
  // A chain, and the stage that follows it.
  struct Step {
    std::unique_ptr<const PackedMlp> chain;
    at::Tensor dense_values;
    StageLayers dense;
  };
  class Batch;

  Step MakeStep(std::string_view name, PackedMlp::Shape shape, const Layers& chain,
                const Layers& dense = {});

  Device device_;
  at::Device place_;
  std::vector<std::string> unfused_;
  int scratch_width_ = 4 * Stage::kParts;
  Step local_;
  Step global_;
  Step head_;
  Step tnet_;
  Step box_net_;
  Step refiner_;
  Step labeller_;
};

/// Runs the stages on `device` between LibTorch's fp32 layers, and throws a KernelError if the
/// result is not the CPU engine's.
void CheckStages(const FoldedModel& model, const Device& device);

}  // namespace frustum
