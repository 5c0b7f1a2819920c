#include "train/bench/bench.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/options.hpp"
#include "io/scratch_folder.hpp"
#include "sim/dataset.hpp"
#include "train/bench/jobs.hpp"
#include "train/samples/training_data.hpp"

namespace frustum {
namespace {

constexpr int kCommonBatch = 32;

// Multiply-adds a point through layers of these widths.
double Chain(double inputs, std::span<const int> widths) {
  double sum = 0;
  for (const int width : widths) sum += std::exchange(inputs, width) * width;
  return sum;
}

// With the global feature applied once a frustum.
double SegmentWork(const Architecture& model) {
  return Chain(static_cast<double>(model.channels.size()), model.local) +
         Chain(model.local.back(), model.global) + Chain(model.local.back(), model.head) +
         2 * model.head.back();
}

// The backward pass costs twice the forward pass, and next to nothing behind the maximum.
double TrainSegmentWork(const Architecture& model) {
  return 3 * SegmentWork(model) - 2 * Chain(model.local.back(), model.global);
}

struct Job {
  std::string_view name;
  double (*time)(const BenchCase&);
  double (*work)(const Architecture&) = nullptr;  // Multiply-adds a point.
  int own_batch = 0;                              // 0 for the batches that are asked for.
};

constexpr std::array kJobs{Job{"segment", TimeSegment, SegmentWork},
                           Job{"estimate", TimeEstimate},
                           Job{"train_segment", TimeTrainSegment, TrainSegmentWork},
                           Job{"train", TimeTrain},
                           Job{"load", TimeLoad},
                           Job{"scene", TimeScene, nullptr, kCommonBatch},
                           Job{"scenes", TimeScenes, nullptr, kBenchScenes}};

static_assert(std::ranges::equal(kJobs, kBenchJobs, {}, &Job::name));

struct Planned {
  const Job* job = nullptr;
  std::string preset;
  FrustumConfig config;
  int batch = 0;
};

std::vector<Planned> Plan(const BenchOptions& options) {
  std::set<int> batches(options.batches.begin(), options.batches.end());
  if (batches.empty() && options.device.cuda_index) batches.insert(512);
  batches.insert(kCommonBatch);
  std::vector<Planned> plan;
  for (const std::string& preset : options.presets) {
    const FrustumConfig config = LoadConfig(preset, {});
    for (const Job& job : kJobs) {
      if (!options.jobs.empty() && std::ranges::count(options.jobs, job.name) == 0) continue;
      for (const int batch : job.own_batch > 0 ? std::set{job.own_batch} : batches) {
        plan.push_back({&job, preset, config, batch});
      }
    }
  }
  return plan;
}

}  // namespace

void BenchOptions::Check() const {
  for (const std::string& job : jobs) {
    RequireOption(std::ranges::count(kBenchJobs, job) > 0, "--jobs", jobs,
                  fmt::format("out of {}", fmt::join(kBenchJobs, ", ")));
  }
  for (const int batch : batches) RequireInRange("--batches", batch, 2, 4096);
  RequireInRange("--seconds", seconds, 0, 3600);
}

BenchSummary RunBench(const BenchOptions& options, Reporter& reporter) {
  options.Check();
  const std::vector<Planned> plan = Plan(options);
  const ScratchFolder scratch;
  Reporter silent;
  WriteSimulatedDataset(scratch.Path() / "scenes", {.scenes = kBenchScenes, .val_share = 0},
                        silent);
  const TrainingData data =
      LoadTrainingData({.train = {scratch.Path() / "scenes"}}, scratch.Path(), silent);

  constexpr std::string_view kTask = "Timing";
  reporter.Progress(kTask, 0, plan.size(), "");
  SetTorchThreads(options.device.cuda_index ? 1 : options.threads);
  BenchSummary summary{options.device.Name(), options.threads,
                       MeasurePeakGflops(options, reporter)};
  for (const auto& [job, preset, config, batch] : plan) {
    BenchResult& result = summary.results.emplace_back(
        std::string(job->name), preset, batch,
        job->time({options, config, batch, scratch.Path(), data.train, reporter}));
    if (job->work != nullptr) {
      const double operations = 2 * job->work(config.model) * batch * config.points;
      result.matrix_share = operations / (1e6 * summary.matrix_gflops * result.ms);
    }
    reporter.Progress(kTask, summary.results.size(), plan.size(), "");
  }
  return summary;
}

}  // namespace frustum
