#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "frustum/error.hpp"
#include "io/bundled_models.hpp"
#include "io/scratch_folder.hpp"
#include "sim/dataset.hpp"
#include "train/doctor/doctor.hpp"
#include "train/models/pointnet/batch_segmenter.hpp"
#include "train/models/pointnet/net_segmenter.hpp"
#include "train/training/pointnet/frustum_task.hpp"
#include "train/training/pointnet/frustum_validation.hpp"
#include "train/training/train_step.hpp"

namespace frustum {
namespace {

// What the programs would only warn of and work around is a failure here.
class StrictReporter : public Reporter {
 public:
  void Warn(std::string_view message) override { throw Error(std::string(message)); }
};

std::string Require(bool holds, const std::string& measured) {
  if (!holds) throw Error(measured);
  return measured;
}

// Each test may use what those before it have left.
class Patient {
 public:
  Patient(DeviceOptions options, double soak_seconds)
      : options_(std::move(options)), soak_seconds_(soak_seconds) {}

  std::string Arithmetic() {
    device_ = ChooseDevice(options_, strict_);
    const double error = MeasureDeviceError(device_);
    return Require(
        error < DeviceTolerance(device_),
        fmt::format("{} differs from the plain CPU path by {:.1e}", device_.Name(), error));
  }

  std::string Files() {
    const ScratchFolder scratch;
    WriteSimulatedDataset(scratch.Path() / "scenes", {.scenes = 4, .val_share = 0}, strict_);
    Reporter silent;
    data_ = LoadTrainingData({.train = {scratch.Path() / "scenes"}}, scratch.Path(), silent);
    return Require(
        data_.skipped.empty(),
        fmt::format("{} objects went through scans, images and a store; {} scenes did not",
                    data_.train.Size(), data_.skipped.size()));
  }

  std::string Kernels() {
    if (!device_.UsesEngine() && !UsesGpuKernels(device_)) {
      return "none are used with these flags on this device";
    }
    const std::vector<std::string> presets = PresetNames();
    for (const std::string& preset : presets) {
      const std::shared_ptr<FrustumNet> net = MakeNet(LoadConfig(preset, {}));
      MakeSegmenter(net, &strict_);
      // On a GPU that has checked everything. This compares the engine with LibTorch's layers.
      if (device_.cuda_index) continue;
      CheckStages(FoldModel(net->Spec(), net->GetWeights().Export(), preset), device_);
    }
    return fmt::format("each chain of layers in {} presets has one that agrees with LibTorch",
                       presets.size());
  }

  std::string Inference() {
    const Validation scores =
        ValidateFrustums(*LoadSegmenter(BundledModel("sim"), device_, &strict_), data_.train);
    return Require(scores.score > 65, scores.text);
  }

  std::string Training() {
    constexpr int kSteps = 100;
    const FrustumConfig config = LoadConfig("small", std::vector<std::string>{"train.batch=8"});
    FrustumTask task(MakeNet(config), data_, config, {});
    const bool can_replay = task.LoadBatch();
    TrainStep step(task.GetWeights(), config.train,
                   {[&](Part part) { return task.PartLoss(part); }}, strict_);
    std::vector<double> losses;
    for (int i = 0; i < kSteps; ++i) {
      step.Run(2e-3, can_replay);
      Require(step.Outcome()[-1].item<float>() != 0, "the loss is not finite");
      losses.push_back(step.Outcome().slice(0, 0, -1).sum().item<double>());
    }
    return Require(
        losses.back() < losses[0] / 2,
        fmt::format("the loss of one batch went from {:.1f} to {:.1f} in {} steps{}", losses[0],
                    losses.back(), kSteps, step.IsCaptured() ? ", as a CUDA graph" : ""));
  }

  // Faulty memory and overheating show as a pass that differs from the first.
  std::string Soak() const {
    const FrustumConfig config = LoadConfig(
        "default", std::vector<std::string>{
                       "model.dropout=0", device_.cuda_index ? "train.batch=64" : "train.batch=4"});
    FrustumTask task(MakeNet(config), data_, config, {});
    task.LoadBatch();
    const at::Tensor first = Gradient(task);
    int passes = 1;
    double worst = 0;
    const Stopwatch watch;
    do {
      const auto error = ((Gradient(task) - first).norm() / first.norm()).item<double>();
      Require(error < DeviceTolerance(device_),
              fmt::format("pass {} differs from the first by {:.1e}", ++passes, error));
      worst = std::max(worst, error);
    } while (watch.Seconds() < soak_seconds_);
    return fmt::format("{} passes of one batch differ by at most {:.1e}", passes, worst);
  }

 private:
  std::shared_ptr<FrustumNet> MakeNet(const FrustumConfig& config) const {
    return std::make_shared<FrustumNet>(SpecFor(config.model, data_.train), device_, /*seed=*/0);
  }

  static at::Tensor Gradient(FrustumTask& task) {
    SumOf(task.NextLoss()).backward();
    std::vector<at::Tensor> gradients;
    for (const at::Tensor& parameter : task.GetWeights().Parameters()) {
      gradients.push_back(std::exchange(parameter.mutable_grad(), {}).flatten());
    }
    return at::cat(gradients);
  }

  DeviceOptions options_;
  double soak_seconds_;
  StrictReporter strict_;
  Device device_;
  TrainingData data_;
};

}  // namespace

std::vector<SelfTest> SelfTests(const DeviceOptions& options, double soak_seconds) {
  const auto patient = std::make_shared<Patient>(options, soak_seconds);
  return {{"arithmetic", [patient] { return patient->Arithmetic(); }},
          {"files", [patient] { return patient->Files(); }},
          {"kernels", [patient] { return patient->Kernels(); }},
          {"inference", [patient] { return patient->Inference(); }},
          {"training", [patient] { return patient->Training(); }},
          {"soak", [patient] { return patient->Soak(); }}};
}

}  // namespace frustum
