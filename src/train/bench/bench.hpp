#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/reporter.hpp"
#include "train/models/device.hpp"

// Times the code that inference and training call. This header is free of LibTorch.

namespace frustum {

inline constexpr std::array<std::string_view, 7> kBenchJobs{
    "segment", "estimate", "train_segment", "train", "load", "scene", "scenes"};

struct BenchOptions {
  std::vector<std::string> jobs;  ///< Out of kBenchJobs; empty for all.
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
  /// The job's arithmetic as a share of what the peak rate would do in that time.
  std::optional<double> matrix_share;
};

struct BenchSummary {
  std::string device;
  int threads = 0;
  /// The peak rate: on a CPU that of multiply-adds in registers, on all threads at once, and on a
  /// GPU that of a large matrix product.
  double matrix_gflops = 0;
  std::vector<BenchResult> results;
};

BenchSummary RunBench(const BenchOptions& options, Reporter& reporter);

std::string FormatBenchTable(const BenchSummary& summary);
std::string FormatBenchJson(const BenchSummary& summary);

}  // namespace frustum
