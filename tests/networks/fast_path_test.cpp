// Every fast path against LibTorch's plain operations in fp32 on the CPU.

#include <ATen/ops/cat.h>

#include "networks/torch_support.hpp"
#include "train/models/pointnet/batch_segmenter.hpp"
#include "train/models/pointnet/net_segmenter.hpp"
#include "train/training/step_graph.hpp"

namespace frustum {
namespace {

// With weights that matter, and batch norms that are far from the identity.
std::shared_ptr<FrustumNet> MakeLivelyNet(const std::string& preset, const Device& device) {
  ModelSpec spec = MakeNet(preset)->Spec();
  spec.architecture.dropout = 0;
  auto net = std::make_shared<FrustumNet>(spec, device, /*seed=*/7);
  Weights noise(device, 1);
  for (const auto& [name, tensor] : net->GetWeights().Tensors()) {
    if (tensor.dim() > 1) {
      tensor.detach().mul_(1.3);
    } else if (name.ends_with("weight")) {
      tensor.detach().copy_(noise.AddUniform(name, tensor.sizes(), 1).detach().sign());
    } else {
      tensor.detach().add_(noise.AddUniform(name, tensor.sizes(), 0.2).detach());
    }
  }
  return net;
}

void CompareWithPlain(const Segmenter& fast, const std::string& preset, std::size_t most_points,
                      bool is_bf16) {
  SCOPED_TRACE(preset);
  const std::vector frustums{DrawFrustum(1),   DrawFrustum(127), DrawFrustum(most_points),
                             DrawFrustum(129), DrawFrustum(32),  DrawFrustum(17)};
  EXPECT_TRUE(fast.Estimate({}).empty());
  const auto actual = fast.Estimate(frustums);
  const auto expected = MakeSegmenter(MakeLivelyNet(preset, kCpuUnfused))->Estimate(frustums);
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    EXPECT_THAT(
        actual[k].foreground,
        testing::Pointwise(testing::FloatNear(is_bf16 ? 0.05F : 1e-4F), expected[k].foreground));
    // In bf16 a point may cross the threshold, and that moves an untrained box at will.
    if (is_bf16) continue;
    EXPECT_LT((actual[k].box.Center() - expected[k].box.Center()).norm(), 1e-2);
    EXPECT_LT((actual[k].box.Size() - expected[k].box.Size()).norm(), 1e-2);
    EXPECT_NEAR(WrapAngle(actual[k].box.heading - expected[k].box.heading), 0, 1e-2);
    EXPECT_NEAR(actual[k].quality.value_or(-1), expected[k].quality.value_or(-1), 1e-3);
    EXPECT_NEAR(actual[k].presence.value_or(-1), expected[k].presence.value_or(-1), 1e-3);
  }
}

class FastPath : public OnDevice {
 protected:
  static void CompareInference(const std::string& preset, std::size_t most_points) {
    RecordingReporter reporter;
    const std::unique_ptr<Segmenter> fast =
        MakeSegmenter(MakeLivelyNet(preset, GetParam()), &reporter);
    EXPECT_EQ(reporter.text, "");
    CompareWithPlain(*fast, preset, most_points, GetParam().bf16);
  }

  // The segmenter's logits, gradients and running statistics after one training pass.
  static std::array<at::Tensor, 3> Differentiate(const std::string& preset, const Device& device,
                                                 std::int64_t count) {
    const std::shared_ptr<FrustumNet> net = MakeLivelyNet(preset, device);
    const std::int64_t batch = count == 1 ? 64 : count < 1000 ? 8 : 1;
    const at::Tensor points =
        Weights(device, 2).AddUniform("", {batch, count, kNumChannels}, 1).detach();
    const at::Tensor logits = net->Segment({points}, points.new_zeros({batch, 3}),
                                           points.new_zeros({batch}, at::kLong), Mode::kTrain);
    (logits - points.narrow(2, 0, 2)).square().mean().backward();
    std::vector<at::Tensor> gradients;
    std::vector buffers{points.new_ones({1})};
    for (const auto& [name, tensor] : net->GetWeights().Tensors()) {
      if (!tensor.requires_grad()) buffers.push_back(tensor);
      if (tensor.grad().defined()) gradients.push_back(tensor.grad().flatten());
    }
    return {logits.detach(), at::cat(gradients), at::cat(buffers)};
  }
};

TEST_P(FastPath, InfersAsThePlainOneAtAwkwardSizes) {
  CompareInference("small", 100'000);
  CompareInference("plain", GetParam().cuda_index ? 100'000 : 5'000);
  CompareInference("default", 300);
  CompareInference("v1", 300);
  CompareInference("road", 3'000);
}

TEST_P(FastPath, HasThePlainOnesGradientsAtAwkwardSizes) {
  for (const std::string preset : {"small", "plain", "default"}) {
    for (const std::int64_t count : {1, 127, 129, preset == "small" ? 100'000 : 33}) {
      const auto actual = Differentiate(preset, GetParam(), count);
      const auto expected = Differentiate(preset, kCpuUnfused, count);
      // In bf16 the winners of a maximum change, and their gradients with them.
      const std::array tolerances =
          GetParam().bf16 ? std::array{0.1, 0.4, 0.01} : std::array{1e-4, 5e-3, 1e-5};
      for (std::size_t k = 0; k < actual.size(); ++k) {
        EXPECT_LT(RelativeError(actual[k], expected[k]), tolerances[k])
            << preset << ", " << count << " points, result " << k;
      }
    }
  }
}

TEST_P(FastPath, AGraphRunsItsWorkOnceACall) {
  const at::Tensor sum = Weights(GetParam(), 0).AddBuffer("", 1, 0);
  const at::Tensor step = sum.clone();
  RecordingReporter reporter;
  StepGraph graph([&] { sum.add_(step); }, MakeCudaGraph(GetParam()), reporter);
  for (int k = 1; k <= 10; ++k) {
    step.fill_(k);
    graph.Run(/*can_replay=*/true);
  }
  EXPECT_EQ(sum.item<double>(), 55);
  EXPECT_EQ(graph.IsCaptured(), GetParam().cuda_index.has_value());
  EXPECT_EQ(reporter.text, "");
}

INSTANTIATE_TEST_SUITE_P(All, FastPath, testing::Values(kCpuFp32, kCpuBf16, kGpuFp32, kGpuBf16));

// The GPU's stages, with one thread for a team and LibTorch's layers for the chains.
TEST(BatchSegmenter, InfersAsThePlainOneOnACpu) {
  for (const std::string& preset : PresetNames()) {
    const FoldedModel model = Fold(*MakeLivelyNet(preset, kCpuFp32));
    CompareWithPlain(BatchSegmenter(model, kCpuFp32), preset, 1500, false);
    EXPECT_NO_THROW(CheckStages(model, kCpuFp32)) << preset;
  }
  const FoldedModel model = Fold(*MakeLivelyNet("small", kCpuFp32));
  CompareWithPlain(BatchSegmenter(model, kCpuBf16), "small", 300, true);
}

TEST(BatchSegmenter, ListsEveryChainThatHasNoKernel) {
  const BatchSegmenter segmenter(Fold(*MakeNet("small")), kCpuFp32);
  EXPECT_THAT(segmenter.Path(), testing::HasSubstr("LibTorch"));
  EXPECT_THAT(
      segmenter.Unfused(),
      testing::ElementsAre("local (widths 9, 32, 32)", "global (widths 32, 64, 128)",
                           "head (widths 32, 64, 32, 2)", "tnet (widths 3, 32, 64)",
                           "box_net (widths 3, 32, 64, 128)", "refiner (widths 12, 32, 64, 256)",
                           "labeller (widths 8, 32, 16, 1)"));
}

class FusedKernels : public OnDevice {};

TEST_P(FusedKernels, ServeEveryPreset) {
  for (const std::string& preset : PresetNames()) {
    RecordingReporter reporter;
    EXPECT_EQ(MakeSegmenter(MakeNet(preset, GetParam()), &reporter)->Path(),
              GetParam().cuda_index ? "fused GPU kernels" : "fused CPU kernels");
    EXPECT_EQ(reporter.text, "") << preset;
  }
  EXPECT_EQ(MakeSegmenter(MakeNet("small", kCpuUnfused))->Path(), "LibTorch's operations");
}

TEST_P(FusedKernels, WarnOfEachChainThatHasNone) {
  const std::vector<std::string> odd{"model.tnet_points=32,48,96", "model.head=48,32"};
  RecordingReporter reporter;
  const auto segmenter =
      MakeSegmenter(MakeNet(LoadConfig("small", odd).model, GetParam()), &reporter);
  EXPECT_EQ(segmenter->Estimate(std::vector{DrawFrustum(50)}).size(), 1);
  if (!GetParam().cuda_index) {  // A CPU's kernels take any widths.
    EXPECT_EQ(reporter.text, "");
    return;
  }
  EXPECT_THAT(reporter.text, testing::HasSubstr("tnet (widths 3, 32, 48, 96)"));
  EXPECT_THAT(reporter.text, testing::HasSubstr("head (widths 32, 48, 32, 2)"));
  EXPECT_THAT(segmenter->Path(), testing::HasSubstr("LibTorch"));
}

TEST_P(FusedKernels, ThatComputeSomethingElseFailTheirCheck) {
  const FoldedModel model = Fold(*MakeNet("small"));
  const auto make = GetParam().cuda_index ? PackedMlp::Fused : PackedMlp::Plain;
  const auto mlp = make({}, model.tnet.points, GetParam());
  ASSERT_NE(mlp, nullptr);
  EXPECT_NO_THROW(CheckKernel(*mlp, {}, model.tnet.points, GetParam()));
  const Layers others{model.tnet.points[0], model.box_net.points[1]};
  EXPECT_THAT([&] { CheckKernel(*mlp, {}, others, GetParam()); },
              Fails<KernelError>("differs from LibTorch"));
}

INSTANTIATE_TEST_SUITE_P(All, FusedKernels, testing::Values(kCpuFp32, kGpuBf16));

class GpuKernels : public OnDevice {};

TEST_P(GpuKernels, GiveWayToLibTorchWithAWarning) {
  // Sums that overflow cannot be shown to agree.
  const std::shared_ptr<FrustumNet> net = MakeNet("small", GetParam());
  net->GetWeights().Tensors().at("conv1.weight").detach().fill_(3e38);
  RecordingReporter reporter;
  EXPECT_EQ(MakeSegmenter(net, &reporter)->Path(), "LibTorch's operations");
  EXPECT_THAT(reporter.text, testing::HasSubstr("Using LibTorch's operations"));
}

INSTANTIATE_TEST_SUITE_P(All, GpuKernels, testing::Values(kGpuBf16));

}  // namespace
}  // namespace frustum
