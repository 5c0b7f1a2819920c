#include "engine/pillars/pillar_engine.hpp"
#include "io/bundled_models.hpp"
#include "networks/torch_support.hpp"
#include "sim/town_scans.hpp"
#include "train/models/pillars/pillar_loader.hpp"
#include "train/models/pillars/pillar_model.hpp"
#include "train/training/proposer/pillar_batch.hpp"
#include "train/training/proposer/pillar_loss.hpp"

namespace frustum {
namespace {

using Proposers = OnDevice;

TEST_P(Proposers, DenseConvolutionsAgreeWithTheEngine) {
  const std::filesystem::path path = BundledModel(kScanModel);
  const Pillars pillars = MakePillars(sim::SimulateTownScan(1, Random({2})).points, 30);
  const CellValues expected = PillarEngine(ReadSafetensors(path), path).Run(pillars);
  ASSERT_GT(expected.col(kOnObject).maxCoeff(), 2);
  // cuDNN may multiply in TF32.
  const auto model = LoadPillarModel(path, GetParam());
  const CellValues gaps = model->Run(pillars) - expected;
  EXPECT_LT(gaps.leftCols(kFirstClass + std::ssize(model->Spec().classes)).norm() / expected.norm(),
            GetParam().cuda_index ? 5e-3 : 1e-5);
}

TEST_P(Proposers, GradientsAgreeWithThoseOfPlainOperations) {
  const std::vector<std::string> classes{"Car", "Pedestrian"};
  PillarBatch batch;
  for (const std::uint64_t seed : {1, 2})
    batch.Append(MakePillarSample(sim::SimulateTownScan(0.5, Random({seed})), classes));
  ASSERT_GT(batch.targets.col(kIsOnObject).sum(), 20);
  const std::vector<CellLevel> pyramid = MakeCellPyramid(batch.keys, 3);
  const auto gradients = [&](const Device& device) {
    const PillarModel model({{16, 32, 32}, classes}, device, 1);
    const at::Device place = model.GetWeights().Place();
    SumOf(PillarLoss(model.Forward(ToTensor(batch.channels, place), pyramid),
                     ToTensor(batch.targets, place), 2, batch.samples))
        .backward();
    return model.GetWeights().Tensors();
  };
  const NamedTensors plain = gradients(kCpuUnfused);
  for (const auto& [name, tensor] : gradients(GetParam()))
    EXPECT_LT(RelativeError(tensor.grad(), plain.at(name).grad()), 1e-2) << name;
}

INSTANTIATE_TEST_SUITE_P(All, Proposers, testing::Values(kCpuFp32, kGpuFp32));

TEST(PillarSamples, KeepTheirObjectsThroughAugmenting) {
  const std::vector<std::string> classes{"Car", "Van", "Truck", "Pedestrian"};
  const LabelledScan scan = sim::SimulateTownScan(1, Random({2}));
  const float before = MakePillarSample(scan, classes).targets.col(kIsOnObject).sum();
  ASSERT_GT(before, 100);
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    LabelledScan changed = scan;
    Random random({seed});
    Augment({}, random, changed);
    EXPECT_NEAR(MakePillarSample(changed, classes).targets.col(kIsOnObject).sum() / before, 1,
                0.12);
  }
}

}  // namespace
}  // namespace frustum
