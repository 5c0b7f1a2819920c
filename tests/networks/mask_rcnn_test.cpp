#include "train/models/rcnn/mask_rcnn.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/tensor.h>

#include "networks/operator_watch.hpp"
#include "networks/torch_support.hpp"

namespace frustum {
namespace {

class MaskModel : public OnDevice {
 protected:
  static MaskSpec Tiny() {
    return {
        {.backbone = "resnet18", .min_size = 64, .max_size = 96, .proposals = 10, .max_objects = 3},
        {{"a", 1}, {"b", 2}}};
  }
  static Image Noise(int width, int height) {
    Random random({1});
    Image image{width, height, std::vector<std::uint8_t>(std::size_t{3} * width * height)};
    for (std::uint8_t& value : image.rgb) value = static_cast<std::uint8_t>(random.Bits());
    return image;
  }
  static ImageSample SampleOf(const std::vector<ImageObject>& objects) {
    return MakeImageSample(Noise(60, 40), objects, 64, 96, /*mirror=*/true);
  }
};

TEST_P(MaskModel, SuppressionByMatricesIsTheGreedyOne) {
  at::manual_seed(1);
  for (const std::int64_t count : {0, 1, 2, 300}) {
    const at::Tensor corners = at::rand({3, count, 2}) * 20;
    const at::Tensor boxes = at::cat({corners, corners + 5 + 10 * at::rand({3, count, 2})}, 2);
    const at::Tensor is_valid = at::rand({3, count}) < 0.9;
    const at::Device place = Weights(GetParam(), 0).Place();
    const at::Tensor expected = SuppressBoxes(boxes, is_valid, 0.5);
    EXPECT_TRUE(SuppressByMatrices(boxes.to(place), is_valid.to(place), 0.5).cpu().equal(expected));
    EXPECT_TRUE(count < 300 || expected.sum().item<int>() < count);
  }
}

// Whole numbers give every device the same IoUs, some of them exactly at the threshold.
TEST_P(MaskModel, SuppressionOfCrowdsAndChainsIsTheCpus) {
  at::manual_seed(2);
  const at::Device place = Weights(GetParam(), 0).Place();
  // On a GPU as many as the proposals of training, so that the groups go in two rounds.
  const std::int64_t count = place.is_cpu() ? 200 : 4000;
  const at::Tensor corners = (at::rand({5, count, 2}) * 40).floor();
  const at::Tensor boxes =
      at::cat({corners, corners + (4 + 12 * at::rand({5, count, 2})).floor()}, 2);
  // In the first group each box overlaps only its neighbours, so its fate hangs on all before it.
  boxes[0].copy_(at::arange(count).unsqueeze(1) * at::tensor({2, 0, 2, 0}) +
                 at::tensor({0, 0, 9, 9}));
  const at::Tensor is_valid = at::rand({5, count}) < 0.9;
  is_valid[0].fill_(true);

  const at::Tensor expected = SuppressBoxes(boxes, is_valid, 0.5);
  ASSERT_TRUE(expected[0].equal(at::arange(count).remainder(2) == 0));
  const auto suppress = place.is_cpu() ? SuppressByMatrices : SuppressBoxes;
  EXPECT_TRUE(suppress(boxes.to(place), is_valid.to(place), 0.5).cpu().equal(expected));
}

TEST_P(MaskModel, UsesNoOperatorThatIsCompiledAtItsFirstUse) {
  MaskSpec spec = Tiny();
  spec.settings.min_score = 0;
  const MaskRcnn net(spec, GetParam(), 1);
  RunMask mask(60, 40);
  mask.AddPixel(9, 9);
  const OperatorWatch watch;
  SumOf(net.Loss(std::vector{SampleOf({{0, {5, 5, 30, 30}, mask}})}, {20, 32, 16})).backward();
  EXPECT_FALSE(net.Find(Noise(50, 70), /*with_masks=*/true).empty());
  EXPECT_GT(watch.Count(), 100);
  EXPECT_THAT(watch.CompiledLate(), testing::IsEmpty());
}

TEST_P(MaskModel, FeaturesAgreeWithThePlainCpus) {
  const std::vector samples{SampleOf({})};
  const auto align = [&](const Device& device) {
    const MaskRcnn net(Tiny(), device, 1);
    const ImageBatch batch = LoadImages(samples, 2, net.GetWeights());
    const at::Tensor box = batch.pixels.new_full({1, 2}, 5, at::kFloat);
    return net.Features(batch, Mode::kInfer)
        .Align({at::cat({box, 9 * box}, 1), box.new_zeros({1}, at::kLong)}, 7)
        .to(at::kCPU, at::kFloat);
  };
  const at::Tensor expected = align(Device());
  EXPECT_LT(((align(GetParam()) - expected).norm() / expected.norm()).item<double>(), 0.05);
}

TEST_P(MaskModel, TrainsOnEmptyImagesAndAwkwardObjects) {
  const MaskRcnn net(Tiny(), GetParam(), 1);
  RunMask thin(60, 40);
  thin.AddPixel(5, 5);
  const std::vector<ImageObject> awkward{
      {0, {5, 5, 6, 6}, thin}, {1, {9, 9, 9, 20}}, {1, {-50, -50, 30, 1e9}}, {0, {70, 0, 80, 9}}};
  EXPECT_EQ(SampleOf(awkward).objects.size(), 2);
  for (const std::vector<ImageSample>& samples :
       {std::vector{SampleOf({})}, std::vector{SampleOf({}), SampleOf(awkward)}}) {
    const std::vector<LossTerm> terms = net.Loss(samples, {20, 32, 16});
    ASSERT_EQ(terms.size(), 5);
    EXPECT_EQ(terms[4].value.item<double>() > 0, samples.size() == 2);
    SumOf(terms).backward();
    for (const at::Tensor& parameter : net.GetWeights().Parameters()) {
      EXPECT_TRUE(!parameter.grad().defined() || parameter.grad().isfinite().all().item<bool>());
    }
  }
  EXPECT_THAT([&] { net.Loss(std::vector{SampleOf({{2, {0, 0, 9, 9}}})}, {}); },
              Fails<Error>("of class 3, but the model has 2"));
}

TEST_P(MaskModel, FindsInImagesOfAnyShape) {
  MaskSpec spec = Tiny();
  for (const double min_score : {0.0, 1.0}) {
    spec.settings.min_score = min_score;
    MaskRcnn net(spec, GetParam(), 1);
    net.Fold();
    for (const auto& [width, height] : {std::pair{1, 1}, {900, 2}, {50, 70}}) {
      const std::vector<ImageObject> objects = net.Find(Noise(width, height), /*with_masks=*/true);
      EXPECT_TRUE(min_score == 0 ? width != 50 || !objects.empty() : objects.empty());
      for (const ImageObject& object : objects) {
        EXPECT_LE(object.box.right, width + 1e-3);
        EXPECT_EQ(object.mask.value_or(RunMask(0, 0)).Height(), height);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, MaskModel, testing::Values(kCpuFp32, kCpuBf16, kGpuFp32, kGpuBf16));

}  // namespace
}  // namespace frustum
