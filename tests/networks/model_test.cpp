#include <ATen/ops/from_blob.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "networks/torch_support.hpp"
#include "train/models/pointnet/net_segmenter.hpp"

namespace frustum {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<Frustum> AwkwardFrustums() {
  return {DrawFrustum(1), DrawFrustum(127), DrawFrustum(32), DrawFrustum(2500), DrawFrustum(129)};
}

// Fresh weights answer nearly the same for any input, which would hide a mix-up.
void Sharpen(const FrustumNet& net) {
  for (const auto& [name, tensor] : net.GetWeights().Tensors()) {
    if (tensor.dim() > 1) tensor.detach().mul_(2);
  }
}

// One frustum through the training code's fixed shapes, with every point.
Prediction ForwardDense(const FrustumNet& net, Frustum frustum) {
  const auto count = std::ssize(frustum.points);
  const at::Tensor points = at::from_blob(frustum.points.data(), {1, count, kNumChannels}).clone();
  return net.Forward(points, points.new_full({1}, frustum.class_index, at::kLong), count,
                     Mode::kInfer, at::from_blob(&frustum.sides, {1, kSidesWidth}).clone());
}

at::Tensor CenterOf(const Prediction& prediction) {
  return prediction.refinements.back().boxes.centers[0];
}

TEST(Presets, PlainHasTheTenLayersAndNothingElse) {
  Weights weights(Device(), 0);
  const SegmenterNet net(weights, LoadConfig("plain", {}).model, 3);
  EXPECT_EQ(weights.ParameterCount(), 887'938);
  EXPECT_EQ(weights.Names().size(), 20);
  EXPECT_EQ(weights.Tensors().at("conv6.weight").sizes(), at::IntArrayRef({512, 1088, 1}));
}

class Inference : public OnDevice {};

TEST_P(Inference, OfRaggedFrustumsEqualsTheTrainingForwardPass) {
  const auto reference = MakeNet("small");
  const auto net = MakeNet("small", GetParam());
  Sharpen(*reference);
  Sharpen(*net);
  const std::vector<Frustum> frustums = AwkwardFrustums();
  const std::vector<FrustumEstimate> estimates = MakeSegmenter(net)->Estimate(frustums);
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    const Prediction dense = ForwardDense(*reference, frustums[k]);
    const at::Tensor foreground = dense.margins.sigmoid();
    EXPECT_THAT(estimates[k].foreground,
                Pointwise(FloatNear(GetParam().bf16 ? 0.05F : 1e-4F),
                          std::span(foreground.const_data_ptr<float>(), foreground.numel())));
    // In bf16 a point may cross the threshold, and that moves an untrained box at will.
    if (GetParam().bf16) continue;
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_NEAR(estimates[k].box.Center()[axis], CenterOf(dense)[axis].item<float>(), 1e-3);
    }
    EXPECT_NEAR(estimates[k].quality.value_or(-1),
                dense.refinements.back().quality_logits.sigmoid().item<float>(), 1e-3);
  }
  EXPECT_TRUE(MakeSegmenter(net)->Estimate({}).empty());
}

TEST_P(Inference, PassesTheSelfCheck) {
  EXPECT_LT(MeasureDeviceError(GetParam()), GetParam().bf16 ? 0.15 : 0.005);
}

INSTANTIATE_TEST_SUITE_P(All, Inference, testing::Values(kCpuFp32, kCpuBf16, kGpuFp32, kGpuBf16));

TEST(PlainSegmenter, KeepsTheFrustumsOfABatchApart) {
  const auto net = MakeNet("small", kCpuUnfused);
  Sharpen(*net);
  const std::vector<Frustum> frustums = AwkwardFrustums();
  const std::vector<FrustumEstimate> alone = MakeSegmenter(net)->Estimate(frustums);
  const std::vector<FrustumEstimate> together = EstimateAsOneBatch(net, frustums);
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    EXPECT_THAT(together[k].foreground, Pointwise(FloatNear(1e-5F), alone[k].foreground));
    EXPECT_TRUE(together[k].box.Center().isApprox(alone[k].box.Center(), 1e-5)) << k;
    EXPECT_TRUE(together[k].box.Size().isApprox(alone[k].box.Size(), 1e-4)) << k;
  }
}

TEST(NetSegmenter, GivesTheSameBitsOnAnyThreadsAndInAnyBatch) {
  const std::unique_ptr<Segmenter> segmenter = MakeSegmenter(MakeNet("default"));
  const std::vector<Frustum> frustums = AwkwardFrustums();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);

  const auto together = tbb::task_arena(4).execute([&] { return segmenter->Estimate(frustums); });

  for (std::size_t k = 0; k < frustums.size(); ++k) {
    const FrustumEstimate alone = segmenter->Estimate({&frustums[k], 1}).at(0);
    EXPECT_EQ(alone.foreground, together[k].foreground);
    EXPECT_EQ(alone.box.bottom_center, together[k].box.bottom_center);
  }
}

TEST(NetSegmenter, AnEmptyMaskStillGivesASoundBoxAmongThePoints) {
  const auto net = MakeNet("small");
  net->GetWeights().Tensors().at("conv7.bias").detach()[0] = 50;
  net->GetWeights().Tensors().at("box_net.fc3.bias").detach().slice(0, 3).fill_(-9);
  const Frustum frustum = DrawFrustum(300);
  const FrustumEstimate estimate = MakeSegmenter(net)->Estimate({&frustum, 1}).at(0);
  EXPECT_LT(std::ranges::max(estimate.foreground), 1e-6);
  EXPECT_NEAR(estimate.box.Center().z(), 25, 5);
  EXPECT_NEAR(estimate.box.Center().z(), CenterOf(ForwardDense(*net, frustum))[2].item<float>(),
              1e-3);
  EXPECT_GT(estimate.box.Size().minCoeff(), 0);
  EXPECT_LE(std::abs(estimate.box.heading), kPi);
}

TEST(NetSegmenter, SizesStartFromTheGivenClass) {
  const auto net = MakeNet("small");
  const std::vector<FrustumEstimate> estimates =
      MakeSegmenter(net)->Estimate(std::vector{DrawFrustum(30), DrawFrustum(31), DrawFrustum(32)});
  for (int k = 0; k < 3; ++k)
    EXPECT_NEAR(estimates[k].box.length / net->Spec().size_templates[k][0], 1, 0.2);
}

TEST(NetSegmenter, RefusesAFrustumThatWouldFaultADevice) {
  const std::unique_ptr<Segmenter> segmenter = MakeSegmenter(MakeNet("small"));
  for (const Frustum& frustum : {Frustum(), Frustum{3, 0, DrawFrustum(1).points}}) {
    EXPECT_THAT([&] { segmenter->Estimate({&frustum, 1}); },
                Fails<Error>("needs a point, and one of the model's classes"));
  }
}

TEST(ModelFile, DescribesItselfAndRefusesDamage) {
  const TempFolder folder;
  const auto net = MakeNet("small");
  Sharpen(*net);
  net->Save(folder / "m", 0);
  const TensorFile file = ReadSafetensors(folder / "m");
  EXPECT_EQ(ParseModelSpec(file.metadata, "m"), net->Spec());
  const Frustum frustum = DrawFrustum(50);
  EXPECT_EQ(LoadSegmenter(folder / "m", {})->Estimate({&frustum, 1})[0].foreground,
            MakeSegmenter(net)->Estimate({&frustum, 1})[0].foreground);

  const auto load_changed = [&](const auto& change) {
    TensorFile changed = file;
    change(changed);
    WriteSafetensors(folder / "changed", changed);
    return [&] { ReadFoldedModel(folder / "changed"); };
  };
  EXPECT_THAT(load_changed([](TensorFile& f) { f.metadata["format_version"] = "4"; }),
              Fails("format version '4'"));
  EXPECT_THAT(load_changed([](TensorFile& f) { f.metadata.clear(); }), Fails("--init"));
  EXPECT_THAT(load_changed([](TensorFile& f) { f.metadata["classes"] = "[\"Car\"]"; }),
              Fails("size templates"));
  EXPECT_THAT(load_changed([](TensorFile& f) { f.tensors.erase("conv1.bias"); }),
              Fails("'conv1.bias' is missing"));
  EXPECT_THAT(load_changed([](TensorFile& f) { f.tensors["extra"] = f.tensors["conv1.bias"]; }),
              Fails("has a tensor 'extra'"));
  EXPECT_THAT(load_changed([](TensorFile& f) { f.tensors["conv1.bias"].shape = {2, 16}; }),
              Fails("has shape [2, 16], but the network needs [32]"));
  EXPECT_THAT(
      load_changed([](TensorFile& f) { f.tensors["conv1.bias"].bytes.replace(0, 4, 4, '\xFF'); }),
      Fails("is not finite"));
}

TEST(ChooseDevice, NamesWhatIsWrong) {
  Reporter silent;
  EXPECT_FALSE(ChooseDevice({"cpu"}, silent).bf16);
  EXPECT_TRUE(ChooseDevice({"cpu", "bf16"}, silent).bf16);
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:1x"}) {
    EXPECT_THAT([&] { ChooseDevice({name}, silent); },
                Fails<OptionError>("auto, cpu, cuda or cuda:N"))
        << name;
  }
  EXPECT_THAT([&] { ChooseDevice({"cuda:99"}, silent); }, Fails<Error>("--device is cuda:99, but"));
}

}  // namespace
}  // namespace frustum
