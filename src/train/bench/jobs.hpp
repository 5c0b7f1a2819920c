#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/interfaces.hpp"
#include "train/bench/bench.hpp"
#include "train/samples/object_set.hpp"
#include "train/training/pointnet/frustum_config.hpp"

namespace frustum {

/// How many simulated scenes the jobs work on.
inline constexpr int kBenchScenes = 8;

/// What a job is given. Each job returns the milliseconds of one batch.
struct BenchCase {
  const BenchOptions& options;
  FrustumConfig config;
  int batch = 0;
  std::filesystem::path scratch;  ///< Its folder `scenes` has full scans with PNG images.
  const ObjectSet& objects;       ///< Those scenes' objects.
  Reporter& reporter;
};

/// The median milliseconds of a call, once warm. On a GPU, calls are queued back to back.
double TimeCalls(const BenchOptions& options, const std::function<void()>& call);

/// As in BenchSummary.
double MeasurePeakGflops(const BenchOptions& options, Reporter& reporter);

/// A model of the case's architecture with fresh weights, whose segmenter takes half of the points.
std::unique_ptr<Segmenter> MakeBenchSegmenter(const BenchCase& given);

double TimeSegment(const BenchCase& given);
double TimeEstimate(const BenchCase& given);
double TimeTrainSegment(const BenchCase& given);
double TimeTrain(const BenchCase& given);
double TimeLoad(const BenchCase& given);
double TimeScene(const BenchCase& given);
double TimeScenes(const BenchCase& given);

}  // namespace frustum
