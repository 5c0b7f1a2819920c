// Training steps as a graph: a CUDA graph on a GPU, and its likeness on a CPU.

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>

#include "networks/cpu_graph.hpp"
#include "networks/operator_watch.hpp"
#include "networks/torch_support.hpp"
#include "train/models/pointnet/batch_segmenter.hpp"
#include "train/models/pointnet/plain_segmenter.hpp"
#include "train/runtime/failure.hpp"
#include "train/training/pointnet/batch_feeder.hpp"
#include "train/training/train_step.hpp"

namespace frustum {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Changes the first term of a loss.
using Plant = std::function<at::Tensor(const at::Tensor&)>;

struct Steps {
  at::Tensor outcomes;  // A row for each step.
  at::Tensor change;    // Of all weights and running statistics.
  bool is_captured = false;
  std::string warnings;
};

at::Tensor AllValuesOf(const Weights& weights) {
  std::vector<at::Tensor> values;
  for (const auto& [name, tensor] : weights.Tensors()) values.push_back(tensor.detach().flatten());
  return at::cat(values).cpu();
}

class Capture : public OnDevice {
 protected:
  // Three steps warm up, and four are replayed, each with its own batch, rate and dropout.
  Steps TakeSteps(const FrustumConfig& config, bool graphs, const Plant& plant = {}) const {
    constexpr int kSteps = 7;
    Device device = GetParam();
    device.graphs = graphs;
    const auto net = MakeNet(config.model, device);
    const at::Device place = net->GetWeights().Place();
    BatchFeeder feeder(objects_.data.train, {.batch_size = 4, .points = 32}, kSteps, at::kCPU, 1);
    FrustumBatch batch;
    const auto loss = [&](Part /*part*/) {
      std::vector<LossTerm> terms = TrainingLoss(*net, batch, 16, config.loss);
      if (plant) terms[0].value = plant(terms[0].value);
      return PartialLoss{terms};
    };
    RecordingReporter reporter;
    TrainStep step(net->GetWeights(), config.train, {loss}, reporter, Ranks::Alone(),
                   MakeGraphOnAnyDevice);
    const at::Tensor start = AllValuesOf(net->GetWeights());
    std::vector<at::Tensor> outcomes;
    for (int number = 1; number <= kSteps; ++number) {
      const FrustumBatch next = feeder.Next();
      for (const auto field : kBatchFields) {
        if (number == 1) batch.*field = (next.*field).clone().to(place);
        (batch.*field).copy_(next.*field);
      }
      at::manual_seed(number);
      step.Run(2e-6 * number * number, /*can_replay=*/true);
      outcomes.push_back(step.Outcome().cpu().clone());
    }
    return {at::stack(outcomes), AllValuesOf(net->GetWeights()) - start, step.IsCaptured(),
            reporter.text};
  }

  // A CPU repeats itself to the bit. A GPU's sums have no fixed order.
  static bool Agree(const Steps& a, const Steps& b) {
    if (!GetParam().cuda_index) return a.outcomes.equal(b.outcomes) && a.change.equal(b.change);
    return RelativeError(a.outcomes, b.outcomes) < 0.02 && RelativeError(a.change, b.change) < 0.25;
  }

  void ExpectSameAsOrdinarySteps(const FrustumConfig& config) const {
    const Steps replayed = TakeSteps(config, /*graphs=*/true);
    const Steps ordinary = TakeSteps(config, /*graphs=*/false);
    EXPECT_TRUE(replayed.is_captured);
    EXPECT_EQ(replayed.warnings, "");
    EXPECT_FALSE(ordinary.is_captured);
    EXPECT_TRUE(ordinary.outcomes.select(1, -1).all().item<bool>()) << "A step was skipped";
    EXPECT_TRUE(Agree(replayed, ordinary)) << replayed.outcomes - ordinary.outcomes;
  }

  static FrustumConfig SmallWith(const std::vector<std::string>& assignments = {}) {
    return LoadConfig("small", assignments);
  }

 private:
  Objects objects_;
};

TEST_P(Capture, ReplaysTheStepsOfEveryPreset) {
  for (const std::string& preset : PresetNames()) {
    SCOPED_TRACE(preset);
    ExpectSameAsOrdinarySteps(LoadConfig(preset, {}));
  }
}

TEST_P(Capture, ReplaysTheOptionsThatNoPresetUses) {
  ExpectSameAsOrdinarySteps(SmallWith({"loss.hard_threshold=0.6", "loss.hard_min_kept=8",
                                       "loss.class_weights=1,3", "model.batch_norm=true"}));
}

TEST_P(Capture, ThatRunsOutOfMemoryGivesWayToOrdinarySteps) {
  const FrustumConfig config = SmallWith({"model.dropout=0.3"});
  int calls = 0;
  const Steps steps = TakeSteps(config, /*graphs=*/true, [&](const at::Tensor& term) {
    if (++calls == 4) at::empty({std::int64_t{1} << 50}, term.options());
    return term;
  });
  EXPECT_THAT(steps.warnings, HasSubstr("cannot be a CUDA graph, so training is slower"));
  EXPECT_FALSE(steps.is_captured);
  EXPECT_TRUE(Agree(steps, TakeSteps(config, /*graphs=*/false)));
}

TEST_P(Capture, FreezesANumberOfTheHosts) {
  const auto take_steps = [&](bool graphs) {
    return TakeSteps(SmallWith(), graphs, [calls = 0](const at::Tensor& term) mutable {
      return term * (100 * ++calls);
    });
  };
  EXPECT_FALSE(Agree(take_steps(true), take_steps(false)));
}

INSTANTIATE_TEST_SUITE_P(All, Capture, testing::Values(kCpuBf16, kCpuUnfused, kGpuFp32, kGpuBf16));

// On a GPU this spoils the process, so the programs' tests do it there.
class BrokenCapture : public Capture {
 protected:
  void ExpectBrokenBy(const std::string& name, const Plant& plant) const {
    EXPECT_THAT([&] { TakeSteps(SmallWith(), /*graphs=*/true, plant); }, Fails<CaptureError>(name));
  }
};

TEST_P(BrokenCapture, IsFoundForEachKindOfFault) {
  ExpectBrokenBy("_local_scalar_dense", [](const at::Tensor& x) { return x * x.item<double>(); });
  ExpectBrokenBy("masked_select", [](const at::Tensor& x) { return x.masked_select(x > 0).sum(); });
  ExpectBrokenBy("arange", [](const at::Tensor& x) { return x * at::arange(3).sum(); });
  ExpectBrokenBy("exp2", [](const at::Tensor& x) { return x.exp2(); });
}

TEST_P(BrokenCapture, IsFoundInTheBackwardPass) {
  ExpectBrokenBy("_local_scalar_dense", [](const at::Tensor& x) {
    x.register_hook([](const at::Tensor& gradient) { return gradient * gradient.item<double>(); });
    return x;
  });
}

INSTANTIATE_TEST_SUITE_P(All, BrokenCapture, testing::Values(kCpuUnfused));

TEST(FirstUse, OfInferenceCompilesNothing) {
  for (const std::string& preset : PresetNames()) {
    const auto net = MakeNet(preset, kCpuUnfused);
    const std::vector frustums{DrawFrustum(5), DrawFrustum(40)};
    const BatchSegmenter fused(Fold(*net), kCpuFp32);
    const OperatorWatch watch;
    EstimateAsOneBatch(net, frustums);
    fused.Estimate(frustums);
    EXPECT_GT(watch.Count(), 100);
    EXPECT_THAT(watch.CompiledLate(), IsEmpty()) << preset;
  }
}

}  // namespace
}  // namespace frustum
