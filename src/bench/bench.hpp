#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "models/device.hpp"

// Times the code that inference and training call. This header is free of LibTorch.

namespace frustum {

struct BenchOptions {
  std::vector<std::string> jobs;  ///< Out of BenchJobs(); empty for all.
  std::vector<std::string> presets{"plain", "small"};
  std::vector<int> batches;  ///< Beside 32. Empty stands for 512 on a GPU, and none on a CPU.
  double seconds = 1;        ///< How long to repeat each job for, at least.
  Device device;
  int threads = 1;

  void Check() const;
};

struct BenchResult {
  std::string job;
  std::string preset;
  int batch = 0;  ///< Frustums; or scenes, for the job `scenes`.
  double ms = 0;  ///< The median for one batch.
  /// The arithmetic that the job needs, done at the machine's matrix rate, as a share of `ms`.
  std::optional<double> matrix_share;
};

struct BenchSummary {
  std::string device;
  int threads = 0;
  double matrix_gflops = 0;  ///< Of LibTorch, in a large product in the device's precision.
  std::vector<BenchResult> results;
};

std::vector<std::string> BenchJobs();

BenchSummary RunBench(const BenchOptions& options, Reporter& reporter);

std::string FormatBenchTable(const BenchSummary& summary);
std::string FormatBenchJson(const BenchSummary& summary);

}  // namespace frustum
