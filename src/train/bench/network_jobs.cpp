#include <algorithm>

#include <ATen/ops/mm.h>
#include <ATen/ops/rand.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <tbb/parallel_for.h>

#include "core/stopwatch.hpp"
#include "engine/engine.hpp"
#include "train/bench/jobs.hpp"
#include "train/models/pointnet/net_segmenter.hpp"
#include "train/training/pointnet/frustum_task.hpp"
#include "train/training/train_step.hpp"

namespace frustum {
namespace {

at::Device PlaceOf(const BenchOptions& options) { return Weights(options.device, 0).Place(); }

BatchOptions BatchesOf(const BenchCase& given) {
  return {given.batch,
          given.config.points,
          0,
          given.config.augment,
          {given.config.model.margin, given.config.model.neighbourhood}};
}

// Real-looking frustums in which no point repeats, so that the kernels can skip none.
std::vector<Frustum> DrawFrustums(const BenchCase& given) {
  std::vector<Frustum> frustums(given.batch);
  std::vector<std::int64_t> labels(given.config.points);
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    const TrainingObject object = given.objects.Read(k % given.objects.Size());
    Frustum& frustum = frustums[k];
    frustum = {.class_index = object.record.class_index,
               .points = std::vector<FrustumPoint>(labels.size())};
    Random random({k});
    DrawSample(object, {}, random, frustum.points, labels, {}, &frustum.sides);
    for (FrustumPoint& point : frustum.points)
      point[kX] += static_cast<float>(random.Symmetric(0.01));
  }
  return frustums;
}

FrustumBatch DrawBatch(const BenchCase& given) {
  FrustumBatch batch =
      BatchFeeder(given.objects, BatchesOf(given), 1, PlaceOf(given.options), 1).Next();
  batch.points = batch.points + at::rand(batch.points.sizes(), batch.points.options()) / 100;
  return batch;
}

std::shared_ptr<FrustumNet> MakeNet(const BenchCase& given) {
  return std::make_shared<FrustumNet>(SpecFor(given.config.model, given.objects),
                                      given.options.device, /*seed=*/0);
}

double TimeSteps(const BenchCase& given, const Weights& weights,
                 const std::function<std::vector<LossTerm>()>& loss) {
  const c10::DeviceGuard on_device(weights.Place());
  TrainStep step(weights, given.config.train, {[&](Part /*part*/) { return PartialLoss{loss()}; }},
                 given.reporter);
  return TimeCalls(given.options, [&] { step.Run(1e-4, /*can_replay=*/true); });
}

}  // namespace

double TimeCalls(const BenchOptions& options, const std::function<void()>& call) {
  const at::Device place = PlaceOf(options);
  const int calls = place.is_cpu() ? 1 : 10;
  const auto time_round = [&] {
    const Stopwatch watch;
    for (int i = 0; i < calls; ++i) call();
    if (!place.is_cpu()) c10::impl::VirtualGuardImpl(place.type()).synchronizeDevice(place.index());
    return 1e3 * watch.Seconds() / calls;
  };
  time_round();
  std::vector<double> rounds;
  for (const Stopwatch watch; rounds.size() < 3 || watch.Seconds() < options.seconds;) {
    rounds.push_back(time_round());
  }
  const auto middle = rounds.begin() + std::ssize(rounds) / 2;
  std::ranges::nth_element(rounds, middle);
  return *middle;
}

double MeasurePeakGflops(const BenchOptions& options, Reporter& reporter) {
  if (!options.device.cuda_index) {
    const StripKernel& kernel = ChooseEngineKernel(options.device.bf16, reporter);
    constexpr std::int64_t kRounds = 1 << 22;
    const double ms = TimeCalls(options, [&] {
      tbb::parallel_for(0, options.threads, [&](int /*thread*/) { kernel.spin(kRounds); });
    });
    return 2e-6 * kernel.spin(1) * kRounds * options.threads / ms;
  }
  const std::int64_t side = 8192;
  const at::Tensor matrix =
      at::rand({side, side}, PlaceOf(options)).to(options.device.bf16 ? at::kBFloat16 : at::kFloat);
  at::Tensor product = matrix.clone();
  const double ms = TimeCalls(options, [&] { at::mm_out(product, matrix, matrix); });
  return 2e-6 * static_cast<double>(side * side * side) / ms;
}

std::unique_ptr<Segmenter> MakeBenchSegmenter(const BenchCase& given) {
  const std::shared_ptr<FrustumNet> net = MakeNet(given);
  // The box networks' time depends on the mask, which fresh weights might leave empty or full.
  const FrustumBatch batch =
      DrawBatch({given.options, given.config, 4, {}, given.objects, given.reporter});
  const at::Tensor logits = net->Forward(batch.points, batch.classes, 1, Mode::kInfer).logits;
  const Architecture& model = given.config.model;
  const std::size_t layers = model.local.size() + model.global.size() + model.head.size() + 1;
  const at::Tensor& bias =
      net->GetWeights().Tensors().at("conv" + std::to_string(layers) + ".bias");
  bias.detach()[0] += Margins(logits.detach()).median();
  return MakeSegmenter(net, &given.reporter);
}

double TimeSegment(const BenchCase& given) {
  // The engine's worst case: no ReLU ever gives zero, so it can skip none of the arithmetic.
  const std::shared_ptr<FrustumNet> net = MakeNet(given);
  for (const auto& [name, tensor] : net->GetWeights().Tensors()) {
    if (!given.options.device.UsesEngine()) break;
    if (tensor.dim() > 1) tensor.detach().mul_(1e-3);
    if (name.ends_with("bias")) tensor.detach().fill_(1);
  }
  const std::unique_ptr<SpecSegmenter> segmenter = MakeSegmenter(net, &given.reporter);
  const std::vector<Frustum> frustums = DrawFrustums(given);
  return TimeCalls(given.options, segmenter->FirstNetworkOn(frustums));
}

double TimeEstimate(const BenchCase& given) {
  const std::unique_ptr<Segmenter> segmenter = MakeBenchSegmenter(given);
  const std::vector<Frustum> frustums = DrawFrustums(given);
  return TimeCalls(given.options, [&] { segmenter->Estimate(frustums); });
}

double TimeTrainSegment(const BenchCase& given) {
  const Architecture& model = given.config.model;
  const FrustumBatch batch = DrawBatch(given);
  const at::Tensor points = batch.points.narrow(2, 0, std::ssize(model.channels)).contiguous();
  const at::Tensor one_hot = points.new_ones({given.batch, 1});
  Weights weights(given.options.device, /*seed=*/0);
  const SegmenterNet net(weights, model, /*class_count=*/1);
  return TimeSteps(given, weights, [&] {
    return std::vector{
        SegmentationLoss(net.Forward({points}, one_hot, Mode::kTrain), batch.labels)};
  });
}

double TimeTrain(const BenchCase& given) {
  const std::shared_ptr<FrustumNet> net = MakeNet(given);
  const FrustumBatch batch = DrawBatch(given);
  return TimeSteps(given, net->GetWeights(), [&] {
    return TrainingLoss(*net, batch, given.config.mask_points, given.config.loss);
  });
}

double TimeLoad(const BenchCase& given) {
  // Several rounds of the ring, so that batches that were ready before hardly count.
  const int calls = 4 * (given.options.threads + 2);
  BatchFeeder feeder(given.objects, BatchesOf(given), SIZE_MAX / 2, PlaceOf(given.options),
                     given.options.threads);
  return TimeCalls(given.options,
                   [&] {
                     for (int i = 0; i < calls; ++i) feeder.Next();
                   }) /
         calls;
}

}  // namespace frustum
