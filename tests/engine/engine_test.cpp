// The engine where there may be no LibTorch. tests/networks compares it with that.

#include "engine/engine.hpp"

#include <thread>

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "engine/all_kernels.hpp"
#include "engine/allocations.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "geometry/overlap.hpp"
#include "io/bundled_models.hpp"
#include "label/labeller.hpp"
#include "results/output_folder.hpp"
#include "sources/frame_source.hpp"
#include "support.hpp"

namespace frustum {
namespace {

FoldedModel BundledLayers() { return ReadFoldedModel(BundledModel("sim")); }

std::vector<Frustum> SimulatedFrustums(const Segmenter& segmenter) {
  const auto simulated = SimulateScene(QuickSimulation(), 0);
  FrameDetections boxes(1);
  for (const KittiLabel& label : simulated.labels) boxes[0].push_back(label.detection);
  return Proposer({segmenter.Classes(), {}, segmenter.NearClip(), segmenter.Margin()})
      .Propose(simulated.scene, boxes)
      .frustums;
}

void ExpectSameBits(const FrustumEstimate& a, const FrustumEstimate& b) {
  EXPECT_EQ(a.foreground, b.foreground);
  EXPECT_EQ(a.box.bottom_center, b.box.bottom_center);
  EXPECT_EQ(a.quality, b.quality);
}

class EngineOn : public OnKernel {};

// LibTorch wrote the fixture's results.
TEST_P(EngineOn, GivesTheStoredResultsOfAReleasedModel) {
  const fs::path fixture = FRUSTUM_FIXTURES "/version_2";
  const Labeller labeller(
      std::make_shared<Engine>(ReadFoldedModel(fixture / "model.safetensors"), Kernel()), {});
  const auto source = OpenFrames(fixture / "scenes", {}, Needs::kScansAndLabels);
  const Frame frame = source->ReadFrame("000000");
  const FrameObjects found = labeller.Label(frame, {source->ReadTrueBoxes("000000", 0)}).found;

  const std::string labels = Bytes(fixture / "results/points/000000.label");
  ASSERT_EQ(labels.size(), 4 * found.point_instances.size());
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < found.point_instances.size(); ++i) {
    wrong += found.point_instances[i] == labels[4 * i + 2] ? 0 : 1;
  }
  EXPECT_LE(wrong, Kernel().is_bf16 ? found.point_instances.size() / 200 : 0);
  if (Kernel().is_bf16) return;  // One point moves the box of a model that is hardly trained.
  const std::vector<KittiLabel> stored = ReadKittiLabels(fixture / "results/boxes/000000.txt");
  ASSERT_EQ(stored.size(), found.objects.size());
  for (std::size_t k = 0; k < stored.size(); ++k) {
    EXPECT_GT(Iou3d(stored[k].box.value_or(KittiBox()),
                    ToKittiLine(found.objects[k], frame, 0).box.value_or(KittiBox())),
              0.95);
  }
}

TEST_P(EngineOn, AgreesWithTheOtherKernelsOnATrainedModel) {
  const Engine engine(BundledLayers(), Kernel());
  const std::vector<Frustum> frustums = SimulatedFrustums(engine);
  ASSERT_GT(frustums.size(), 3);
  const auto actual = engine.Estimate(frustums);
  const auto expected = Engine(BundledLayers(), *StripKernels().back()).Estimate(frustums);
  double points = 0;
  double changed = 0;
  double overlaps = 0;
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    for (std::size_t i = 0; i < frustums[k].points.size(); ++i, ++points) {
      changed += (actual[k].foreground[i] > 0.5) == (expected[k].foreground[i] > 0.5) ? 0 : 1;
    }
    overlaps += Iou3d(actual[k].box, expected[k].box);
  }
  EXPECT_LT(changed / points, Kernel().is_bf16 ? 0.005 : 0.0005);
  EXPECT_GT(overlaps / static_cast<double>(frustums.size()), Kernel().is_bf16 ? 0.95 : 0.995);
}

TEST_P(EngineOn, RefusesAModelThatOverflows) {
  for (Layers FoldedModel::* const chain : {&FoldedModel::local, &FoldedModel::global}) {
    FoldedModel model = BundledLayers();
    std::ranges::fill((model.*chain)[0].weight, 3e38F);
    const Engine engine(std::move(model), Kernel());
    EXPECT_THAT([&] { engine.Estimate(SimulatedFrustums(engine)); }, Fails<Error>("is not finite"));
  }
}

INSTANTIATE_TEST_SUITE_P(All, EngineOn, testing::ValuesIn(AllKernels()));

TEST(Engine, GivesTheSameBitsToAnyThreadsCallersAndBatches) {
  const Engine engine(BundledLayers(), ChooseStripKernel(false));
  const std::vector<Frustum> frustums = SimulatedFrustums(engine);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);
  std::array<std::vector<FrustumEstimate>, 3> results;
  {
    std::vector<std::jthread> callers;
    callers.reserve(results.size());
    for (int k = 0; k < 3; ++k) {
      callers.emplace_back([&, k] {
        results[k] = tbb::task_arena(1 + k).execute([&] { return engine.Estimate(frustums); });
      });
    }
  }
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    const FrustumEstimate alone = engine.Estimate({&frustums[k], 1}).at(0);
    for (const std::vector<FrustumEstimate>& result : results) ExpectSameBits(alone, result.at(k));
  }
}

TEST(Engine, AllocatesNothingButItsResultsOnceItIsWarm) {
  const Engine engine(BundledLayers(), ChooseStripKernel(false));
  const std::vector<Frustum> frustums = SimulatedFrustums(engine);
  tbb::task_arena(1).execute([&] {
    engine.Estimate(frustums);
    const std::size_t before = AllocationsOfThisThread();
    engine.Estimate(frustums);
    // The lists of estimates and of boxes, and each frustum's probabilities.
    EXPECT_EQ(AllocationsOfThisThread() - before, 2 + frustums.size());
  });
}

}  // namespace
}  // namespace frustum
