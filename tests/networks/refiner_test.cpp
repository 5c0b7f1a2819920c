#include "train/models/pointnet/refiner.hpp"

#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>

#include "core/random.hpp"
#include "geometry/overlap.hpp"
#include "networks/torch_support.hpp"

namespace frustum {
namespace {

BoxTensors ToTensors(const std::vector<KittiBox>& boxes) {
  std::vector<double> values;
  for (const KittiBox& box : boxes) {
    const Eigen::Vector3d center = box.Center();
    values.insert(values.end(), {center.x(), center.y(), center.z(), box.length, box.width,
                                 box.height, box.heading});
  }
  const at::Tensor rows = at::tensor(values).view({-1, 7}).to(at::kFloat);
  return {rows.narrow(1, 0, 3), rows.narrow(1, 3, 3), rows.select(1, 6)};
}

TEST(SlicedIou, IsCloseToTheExactOne) {
  Random random({1});
  const auto draw = [&] {
    // Half are at right angles, where slices are parallel to a face.
    const double heading =
        random.Chance(0.5) ? random.Symmetric(4) : kPi / 2 * static_cast<double>(random.Index(4));
    return KittiBox{{random.Symmetric(1), random.Symmetric(1), 50 + random.Symmetric(1)},
                    random.Uniform(1, 5),
                    random.Uniform(1, 2),
                    random.Uniform(1, 2),
                    heading};
  };
  std::vector<KittiBox> a;
  std::vector<KittiBox> b;
  for (int i = 0; i < 500; ++i) {
    a.push_back(draw());
    b.push_back(i % 50 == 0 ? a.back() : draw());
  }
  const at::Tensor ious = SlicedIou(ToTensors(a), ToTensors(b));
  for (int i = 0; i < 500; ++i) EXPECT_NEAR(ious[i].item<double>(), Iou3d(a[i], b[i]), 0.02) << i;
}

class RefinerTest : public testing::Test {
 protected:
  static constexpr std::int64_t kSets = 8;
  static constexpr std::int64_t kPoints = 100;

  RefinerTest() {
    at::manual_seed(1);
    for (const auto& [name, tensor] : weights.Tensors()) tensor.detach().mul_(2);
    evidence = {{at::randn({kSets, kPoints, kNumChannels})},
                at::randn({kSets, kPoints}),
                at::randn({kSets, kSidesWidth}),
                at::rand({kSets, 3})};
    boxes = {at::randn({kSets, 3}), 1 + at::rand({kSets, 3}), at::randn({kSets})};
  }

  Weights weights{Device(), 0};
  Refiner refiner{weights, LoadConfig("small", {}).model, 3};
  Evidence evidence;
  BoxTensors boxes;
};

TEST_F(RefinerTest, GivesTheMirrorImageOfAMirroredFrustum) {
  const Refinement plain = refiner.Refine(evidence, boxes, Mode::kInfer);
  const at::Tensor margins = refiner.Relabel(evidence, plain, Mode::kInfer);
  ASSERT_GT((plain.boxes.centers - boxes.centers).abs().mean().item<double>(), 0.01);

  for (const Channel channel : {kX, kDu}) evidence.points.tiles.select(2, channel).neg_();
  for (const int x : {0, 4, 8, 12, 16}) evidence.sides.select(1, x).neg_();
  const at::Tensor left = evidence.sides.narrow(1, 0, 4).clone();
  evidence.sides.narrow(1, 0, 4).copy_(evidence.sides.narrow(1, 8, 4));
  evidence.sides.narrow(1, 8, 4).copy_(left);
  const auto mirror = [](const BoxTensors& of) {
    return BoxTensors{of.centers * at::tensor({-1.0F, 1.0F, 1.0F}), of.sizes, kPi - of.headings};
  };
  const Refinement mirrored = refiner.Refine(evidence, mirror(boxes), Mode::kInfer);
  const auto is_near = [](const at::Tensor& a, const at::Tensor& b) {
    return a.allclose(b, 0, 1e-4);
  };
  EXPECT_TRUE(is_near(mirrored.boxes.centers, mirror(plain.boxes).centers));
  EXPECT_TRUE(is_near(mirrored.boxes.headings, mirror(plain.boxes).headings));
  EXPECT_TRUE(is_near(mirrored.boxes.sizes, plain.boxes.sizes));
  EXPECT_TRUE(is_near(mirrored.flip_logits, plain.flip_logits));
  EXPECT_TRUE(is_near(refiner.Relabel(evidence, mirrored, Mode::kInfer), margins));
}

TEST_F(RefinerTest, SeesNeitherColourNorFarPoints) {
  const auto quality = [&] { return refiner.Refine(evidence, boxes, Mode::kInfer).quality_logits; };
  const at::Tensor near_and_far = quality();
  const at::Tensor& points = evidence.points.tiles;
  points.narrow(2, kIntensity, 4).zero_();
  EXPECT_TRUE(quality().equal(near_and_far));

  points.select(2, kZ).add_(30);
  const at::Tensor only_far = quality();
  EXPECT_FALSE(only_far.allclose(near_and_far));
  points.select(2, kX).add_(30);
  EXPECT_TRUE(quality().equal(only_far));
}

// With a fourth dimension, points go through LibTorch's own layers.
TEST(Mlp, PoolsAMaskedSetAlikeWithAndWithoutTheKernels) {
  at::manual_seed(1);
  const at::Tensor points = at::randn({5, 70, 12}).requires_grad_();
  const at::Tensor mask =
      at::rand({5, 70}) < at::tensor({0.0F, 0.05F, 0.5F, 0.9F, 1.0F}).unsqueeze(1);
  Weights weights(Device(), 0);
  LayerFactory factory{.weights = weights};
  const Mlp mlp(factory, 12, std::array{20, 33});
  const auto run = [&](const at::Tensor& pooled) {
    pooled.square().sum().backward();
    std::vector<at::Tensor> results{pooled.detach(), std::exchange(points.mutable_grad(), {})};
    for (const at::Tensor& parameter : weights.Parameters()) {
      results.push_back(std::exchange(parameter.mutable_grad(), {}));
    }
    return results;
  };
  const auto fused = run(mlp.ForwardAndPool(points, Mode::kTrain, mask));
  const auto plain =
      run((mlp.Forward(points.unsqueeze(0), Mode::kTrain)[0] * mask.unsqueeze(2)).amax(1));
  for (std::size_t k = 0; k < fused.size(); ++k)
    EXPECT_TRUE(fused[k].allclose(plain[k], 1e-4, 1e-4)) << k;
}

}  // namespace
}  // namespace frustum
