#pragma once

#include <memory>
#include <string>

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>

#include "core/classes.hpp"
#include "core/random.hpp"
#include "engine/folded_model.hpp"
#include "support.hpp"
#include "train/models/pointnet/frustum_net.hpp"
#include "train/models/pointnet/plain_segmenter.hpp"
#include "train/samples/training_data.hpp"
#include "train/training/pointnet/frustum_config.hpp"

namespace frustum {

inline std::shared_ptr<FrustumNet> MakeNet(const Architecture& architecture, const Device& device) {
  const ModelSpec spec{.architecture = architecture,
                       .classes = DefaultClasses(),
                       .size_templates = {{3.9, 1.6, 1.5}, {0.8, 0.7, 1.8}, {1.8, 0.6, 1.7}}};
  return std::make_shared<FrustumNet>(spec, device, /*seed=*/7);
}

inline std::shared_ptr<FrustumNet> MakeNet(const std::string& preset, const Device& device = {}) {
  return MakeNet(LoadConfig(preset, {}).model, device);
}

/// The objects of a few simulated scenes.
struct Objects {
  TempFolder folder;
  Reporter silent;
  TrainingData data =
      LoadTrainingData({.train = {WriteScenes(folder / "data", 8)}}, folder.Path(), silent);
};

inline double RelativeError(const at::Tensor& actual, const at::Tensor& expected) {
  return ((actual.cpu() - expected).norm() / expected.norm()).item<double>();
}

inline Frustum DrawFrustum(std::size_t count) {
  Random random({count});
  Frustum frustum{.class_index = static_cast<int>(count % 3),
                  .points = std::vector<FrustumPoint>(count)};
  for (FrustumPoint& point : frustum.points) {
    for (float& value : point) value = static_cast<float>(random.Uniform());
    point[kZ] = 20 + 10 * point[kZ];
  }
  frustum.sides.planes = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {-1, 0, 0, 1}, {}}};
  frustum.sides.apex[0] = static_cast<float>(random.Uniform());
  return frustum;
}

inline FoldedModel Fold(const FrustumNet& net) {
  return FoldModel(net.Spec(), net.GetWeights().Export(), "the model");
}

/// LibTorch's operations in the form that a GPU runs: many frustums in the tiles of one batch.
inline std::vector<FrustumEstimate> EstimateAsOneBatch(std::shared_ptr<const FrustumNet> net,
                                                       std::span<const Frustum> frustums) {
  struct OneBatch : PlainSegmenter {
    using PlainSegmenter::PlainSegmenter;
    void Run(std::span<const Frustum> all, std::span<FrustumEstimate> estimates,
             std::span<FrustumBox> boxes) const override {
      RunBatch(all, estimates, boxes);
    }
  };
  return OneBatch(std::move(net)).Estimate(frustums);
}

/// Runs a test on each device, and skips those that this machine lacks.
class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    const Device& device = GetParam();
    if (!device.cuda_index) return;
    if (CountGpus() == 0) GTEST_SKIP() << "There is no GPU";
    if (device.bf16 && !HasFastBf16(*device.cuda_index)) {
      GTEST_SKIP() << "bf16 needs a GPU of compute capability 8.0";
    }
  }
};

inline constexpr Device kCpuFp32{};
inline constexpr Device kCpuBf16{.bf16 = true};
inline constexpr Device kCpuUnfused{.fused = false};
inline constexpr Device kGpuFp32{.cuda_index = 0};
inline constexpr Device kGpuBf16{.cuda_index = 0, .bf16 = true};

inline void PrintTo(const Device& device, std::ostream* out) {
  *out << device.Name() << (device.fused ? "" : ", not fused");
}

}  // namespace frustum
