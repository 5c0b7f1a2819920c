#include <cmath>

#include <ATen/ops/linalg_svd.h>
#include <tbb/global_control.h>

#include "networks/torch_support.hpp"
#include "train/training/adamw.hpp"
#include "train/training/muon.hpp"
#include "train/training/pointnet/batch_feeder.hpp"
#include "train/training/trainer.hpp"
#include "train/training/weight_average.hpp"

namespace frustum {
namespace {

double TakeStep(const FrustumNet& net, const FrustumBatch& batch, AdamW& optimizer, double rate) {
  const at::Tensor total = SumOf(TrainingLoss(net, batch, 32));
  total.backward();
  optimizer.Step(rate);
  return total.item<double>();
}

class Overfitting : public OnDevice {
 protected:
  static void Overfit(const std::string& preset, int steps, double rate, double loss_share) {
    const Objects objects;
    const auto net = MakeNet(preset, GetParam());
    BatchFeeder feeder(objects.data.train, {.batch_size = 6, .points = 48}, 1,
                       net->GetWeights().Place(), 1);
    const FrustumBatch batch = feeder.Next();
    AdamW optimizer(net->GetWeights().Parameters(), 0);
    const TrainOptions schedule{
        .steps = steps, .learning_rate = rate, .warmup_steps = 20, .schedule = "cosine"};
    std::vector<double> losses(schedule.steps);
    for (int step = 0; step < schedule.steps; ++step) {
      losses[step] = TakeStep(*net, batch, optimizer, schedule.LearningRate(step));
    }

    const Prediction prediction =
        net->Forward(batch.points, batch.classes, 32, Mode::kTrain, batch.sides);
    EXPECT_LT(losses.back(), losses.front() * loss_share);
    EXPECT_GT((prediction.logits.argmax(2) == batch.labels).to(at::kFloat).mean().item<double>(),
              0.97);
    EXPECT_LT((prediction.box.center - batch.centers).abs().max().item<double>(), 0.1);
    EXPECT_TRUE(prediction.box.heading_logits.argmax(1).equal(batch.heading_bins));
    if (prediction.refinements.empty()) return;
    const BoxTensors truth{batch.centers, batch.sizes,
                           DecodeHeadings(batch.heading_bins, batch.heading_residuals)};
    EXPECT_GT(SlicedIou(prediction.refinements.back().boxes, truth).min().item<double>(), 0.9);
  }
};

// On one batch its box net makes up for its narrow T-Net, whose term then falls only slowly.
TEST_P(Overfitting, SmallLearnsOneBatch) { Overfit("small", 500, 6e-3, 0.05); }

TEST_P(Overfitting, PlainLearnsOneBatch) {
  if (GetParam().bf16 && !GetParam().cuda_index) GTEST_SKIP() << "Most CPUs only emulate bf16";
  Overfit("plain", 1000, 1e-3, 0.01);
}

INSTANTIATE_TEST_SUITE_P(All, Overfitting, testing::Values(kCpuFp32, kCpuBf16, kGpuFp32, kGpuBf16));

class Feeding : public OnDevice {};

TEST_P(Feeding, GivesTheSameBatchesOnAnyThreads) {
  const Objects objects;
  const BatchOptions options{
      .batch_size = 7, .points = 64, .seed = 3, .augment = LoadConfig("default", {}).augment};
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);
  BatchFeeder one(objects.data.train, options, 30, at::kCPU, 1);
  BatchFeeder four(objects.data.train, options, 30, Weights(GetParam(), 0).Place(), 4);
  for (int step = 0; step < 30; ++step) {
    const FrustumBatch a = one.Next();
    const FrustumBatch b = four.Next();
    for (const auto field : kBatchFields) {
      ASSERT_TRUE((a.*field).equal((b.*field).cpu())) << step;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, Feeding, testing::Values(kCpuFp32, kGpuFp32));

TEST(AdamW, TakesTheStepsOfItsFormula) {
  Weights weights(Device(), 0);
  const at::Tensor x = weights.AddConstant("x", 1, 2);
  AdamW optimizer({x}, 0.1);
  double expected = 2;
  double first = 0;
  double second = 0;
  for (int step = 1; step <= 5; ++step) {
    x.square().sum().backward();
    optimizer.Step(0.3);
    first = 0.9 * first + 0.1 * 2 * expected;
    second = 0.999 * second + 0.001 * 4 * expected * expected;
    expected -= 0.3 * (0.1 * expected + first / (1 - std::pow(0.9, step)) /
                                            std::sqrt(second / (1 - std::pow(0.999, step))));
    EXPECT_NEAR(x.item<double>(), expected, 1e-5);
  }
}

TEST(Muon, StepsAlongTheGradientWithItsSingularValuesLevelled) {
  Weights weights(Device(), 0);
  const at::Tensor x = weights.AddUniform("x", {100, 16, 1}, 0);
  const at::Tensor gradient = weights.AddUniform("g", {100, 16}, 1).detach() *
                              weights.AddUniform("scales", {16}, 1.5).detach().exp();
  ASSERT_TRUE(Muon::Suits(x));
  EXPECT_FALSE(Muon::Suits(x.narrow(1, 0, 9)));
  (x.flatten(1) * gradient).sum().backward();
  Muon({x}, 0).Step(gradient.new_full({}, 0.5));  // Times 0.2, times the root of 100, is 1.

  const auto [u, values, vh] = at::linalg_svd(gradient, false);
  ASSERT_GT((values.max() / values.min()).item<double>(), 5);
  const at::Tensor step = -u.t().mm(x.detach().flatten(1)).mm(vh.t());
  EXPECT_LT((step - step.diag().diag()).abs().max().item<double>(), 1e-4);
  EXPECT_GT(step.diag().min().item<double>(), 0.65);
  EXPECT_LT(step.diag().max().item<double>(), 1.25);
}

TEST(WeightAverage, FavoursLateStepsAndSwapsBack) {
  // With a share of 1 it is the mean. With a half, step t weighs in proportion to t.
  for (const auto& [share, expected] : {std::pair{1.0, 2.5}, {0.5, 3.0}, {0.0, 4.0}}) {
    Weights weights(Device(), 0);
    const at::Tensor x = weights.AddConstant("x", 1, 99);
    WeightAverage average(weights, share);
    for (int step = 1; step <= 4; ++step) {
      x.detach().fill_(step);
      average.Update();
    }
    average.Swap();
    EXPECT_NEAR(x.item<double>(), expected, 1e-6);
    average.Swap();
    EXPECT_EQ(x.item<double>(), 4);
  }
}

// A model of one weight, whose validation scores and moment of divergence are given.
class ScriptedTask : public TrainingTask {
 public:
  ScriptedTask(std::vector<double> scores, int bad_step)
      : scores_(std::move(scores)), bad_step_(bad_step) {}
  const Weights& GetWeights() const override { return weights_; }
  std::vector<LossTerm> NextLoss() override {
    return {{"only", x_.sum() * (++step_ >= bad_step_ ? NAN : 1)}};
  }
  std::optional<Validation> Validate() const override {
    return Validation{.score = scores_.at(step_ / 10 - 1)};
  }
  void Save(const fs::path& path, int step) const override {
    WriteFile(path, std::to_string(step));
  }

 private:
  Weights weights_{Device(), 0};
  at::Tensor x_ = weights_.AddConstant("x", 1, 0);
  std::vector<double> scores_;
  int bad_step_;
  int step_ = 0;
};

class Trainer : public testing::Test {
 protected:
  void TrainScript(int bad_step = 99) {
    ScriptedTask task({1, 3, 2}, bad_step);
    RunFolder run(folder.Path());
    Reporter silent;
    Train(task,
          LoadConfig("small", std::vector<std::string>{"train.steps=30", "train.validate_every=10"})
              .train,
          run, silent);
  }
  TempFolder folder;
};

TEST_F(Trainer, KeepsTheBestAndTheLastAndNeverOverwritesARun) {
  TrainScript();
  EXPECT_EQ(Bytes(folder / "model.safetensors"), "20");
  EXPECT_EQ(Bytes(folder / "last.safetensors"), "30");
  EXPECT_THAT([&] { TrainScript(); }, Fails<Error>("already holds a model"));
}

TEST_F(Trainer, StopsOnDivergenceWithTheGoodModelIntact) {
  EXPECT_THAT([&] { TrainScript(15); }, Fails<Error>("holds step 10"));
  EXPECT_EQ(Bytes(folder / "last.safetensors"), "10");
}

TEST_F(Trainer, DoesNotShareAFolder) {
  const RunFolder other(folder.Path());
  EXPECT_THAT([&] { TrainScript(); }, Fails<Error>("in use by another run"));
}

TEST(Config, PresetsLoadAndRoundTripThroughAFile) {
  const TempFolder folder;
  EXPECT_THAT(PresetNames(),
              testing::UnorderedElementsAre("default", "finetune", "plain", "road", "small", "v1"));
  for (const std::string& name : PresetNames()) {
    const std::string text = FormatConfig(LoadConfig(name, {}));
    EXPECT_EQ(FormatConfig(LoadConfig(folder.Write("c.toml", text), {})), text);
  }
}

TEST(Config, LayersPresetFileAndAssignments) {
  const TempFolder folder;
  const fs::path file = folder.Write("c.toml", "preset = 'small'\n[train]\nsteps = 7\nbatch = 3\n");
  const FrustumConfig config = LoadConfig(file, std::vector<std::string>{"train.batch=5"});
  EXPECT_EQ(config.model, LoadConfig("small", {}).model);
  EXPECT_EQ(LoadConfig(folder.Write("d.toml", "preset = 'finetune'"), {}).model, config.model);
  EXPECT_EQ(config.train.steps, 7);
  EXPECT_EQ(config.train.batch, 5);
  EXPECT_THAT([&] { LoadConfig(folder.Write("c.toml", "preset = 'tiny'"), {}); },
              Fails("must be one of"));
  for (const std::string bad :
       {"train.batch=0", "train.optimizer=sgd", "model.margin=0.3", "model.channels=x,x",
        "model.head=0", "train.schedule=flat", "augment.mirror=2", "loss.class_weights=0,0"}) {
    EXPECT_THAT([&] { LoadConfig("small", {&bad, 1}); },
                Fails<OptionError>(bad.substr(0, bad.find('=')) + " is"));
  }
}

TEST(Config, OfVersion1InheritsNothingThatCameLater) {
  const TempFolder folder;
  const FrustumConfig old = LoadConfig(folder.Write("c.toml", "version = 1"), {});
  EXPECT_EQ(old.model.refine_passes, 0);
  EXPECT_EQ(old.model.margin, 0);
  EXPECT_EQ(old.train.optimizer, "adamw");
  EXPECT_EQ(old.augment.drop_beams, 0);
  EXPECT_EQ(LoadConfig(folder.Write("c.toml", ""), {}).model, LoadConfig("default", {}).model);
}

TEST(Schedule, WarmsUpThenDecays) {
  TrainOptions options{.steps = 1000,
                       .learning_rate = 1,
                       .warmup_steps = 9,
                       .schedule = "halving",
                       .halve_every = 300};
  EXPECT_DOUBLE_EQ(options.LearningRate(0), 0.1);
  EXPECT_DOUBLE_EQ(options.LearningRate(299), 1);
  EXPECT_DOUBLE_EQ(options.LearningRate(600), 0.25);
  options.schedule = "cosine";
  EXPECT_NEAR(options.LearningRate(500), 0.5, 1e-12);
}

}  // namespace
}  // namespace frustum
