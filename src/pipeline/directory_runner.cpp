#include "pipeline/directory_runner.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/stopwatch.hpp"
#include "io/files.hpp"
#include "io/output_folder.hpp"
#include "io/scene_files.hpp"
#include "pipeline/scene_instances.hpp"

namespace frustum {
namespace {

constexpr std::string_view kTask = "Segmenting scenes";
// Keeps progress moving through scenes that have few or no frustums.
constexpr std::size_t kMaxScenesPerBatch = 64;

struct SceneJob {
  std::size_t index = 0;
  std::optional<std::string> fault;
  bool has_image = false;
  CutScene cut;
  std::size_t object_points = 0;
  double read_seconds = 0;
};

// Consecutive scenes that go through the networks together. While one is being filled, the pipeline
// passes on empty ones.
struct Batch {
  std::vector<SceneJob> scenes;
  std::vector<Frustum> frustums;
  std::size_t frustum_points = 0;
  std::vector<FrustumEstimate> estimates;
  double network_seconds = 0;
  double write_seconds = 0;
};

// The stages of the pipeline, in order.
class Stages {
 public:
  Stages(const SceneSource& source, std::span<const std::string> ids, const Detector& detector,
         const Segmenter& segmenter, const RunOptions& options)
      : source_(source),
        ids_(ids),
        detector_(detector),
        segmenter_(segmenter),
        options_(options),
        output_(options.out) {}

  SceneJob Read(std::size_t index) const {
    const Stopwatch watch;
    SceneJob job{.index = index};
    try {
      const Scene scene = source_.ReadScene(ids_[index]);
      job.has_image = !scene.image.IsEmpty();
      std::vector<Detection> detections = detector_.Detect(scene);
      std::erase_if(detections, [&](const Detection& detection) {
        return !options_.classes.empty() && !FindClass(options_.classes, detection.class_name);
      });
      job.cut = CutFrustums(scene, detections, segmenter_.Classes(), segmenter_.NearClip(),
                            segmenter_.Margin());
    } catch (const InputError& error) {
      job.fault = error.what();
    }
    job.read_seconds = watch.Seconds();
    return job;
  }

  Batch Gather(SceneJob job) {
    for (Frustum& frustum : std::exchange(job.cut.frustums, {})) {
      filling_.frustum_points += frustum.points.size();
      filling_.frustums.push_back(std::move(frustum));
    }
    const bool is_last = job.index + 1 == ids_.size();
    filling_.scenes.push_back(std::move(job));
    const bool is_full = filling_.frustum_points >= options_.batch_points ||
                         filling_.scenes.size() == kMaxScenesPerBatch;
    return is_last || is_full ? std::exchange(filling_, {}) : Batch();
  }

  Batch Estimate(Batch batch) const {
    if (batch.frustums.empty()) return batch;
    const Stopwatch watch;
    batch.estimates = segmenter_.Estimate(std::exchange(batch.frustums, {}));
    batch.network_seconds = watch.Seconds();
    return batch;
  }

  Batch Write(Batch batch) const {
    const Stopwatch watch;
    std::span<const FrustumEstimate> estimates = batch.estimates;
    for (SceneJob& job : batch.scenes) {
      const std::string& id = ids_[job.index];
      if (job.fault) continue;
      output_.Remove(id);
      const SceneInstances found = AssembleInstances(
          job.cut, estimates.first(job.cut.origins.size()), options_.min_score, options_.nms_iou);
      estimates = estimates.subspan(job.cut.origins.size());
      job.object_points = job.cut.point_count - std::ranges::count(found.point_instances, 0);
      if (options_.write_points) output_.WritePoints(id, found, segmenter_.Classes());
      // Last, so that a scene with a boxes file is a finished one.
      output_.WriteBoxes(id, found.instances);
    }
    batch.write_seconds = watch.Seconds();
    return batch;
  }

  void Tally(const Batch& batch, RunSummary& summary, Reporter& reporter) const {
    summary.frustum_points += batch.frustum_points;
    summary.network_seconds += batch.network_seconds;
    summary.write_seconds += batch.write_seconds;
    for (const SceneJob& job : batch.scenes) {
      summary.read_seconds += job.read_seconds;
      if (job.fault) {
        reporter.WarnSkipped(
            summary.skipped_scenes.emplace_back(SkippedScene{ids_[job.index], *job.fault}));
      } else {
        TallyScene(job, summary);
      }
      reporter.Progress(kTask, job.index + 1, ids_.size(), "");
    }
  }

 private:
  static void TallyScene(const SceneJob& job, RunSummary& summary) {
    ++summary.scenes;
    if (!job.has_image) ++summary.scenes_without_image;
    summary.points += job.cut.point_count;
    summary.object_points += job.object_points;
    for (const FrustumOrigin& origin : job.cut.origins) {
      ++summary.instances[std::ranges::find(summary.classes, origin.detection.class_name) -
                          summary.classes.begin()];
    }
    for (const std::string& name : job.cut.other_classes) ++summary.other_classes[name];
    std::ranges::copy(job.cut.empty_boxes, std::back_inserter(summary.skipped_boxes));
  }

  const SceneSource& source_;
  std::span<const std::string> ids_;
  const Detector& detector_;
  const Segmenter& segmenter_;
  const RunOptions& options_;
  OutputFolder output_;
  Batch filling_;
};

// They would be scored as this run's.
void RefuseOtherResults(const OutputFolder& output, std::span<const std::string> ids) {
  const std::set<std::string_view> covered(ids.begin(), ids.end());
  for (const std::string& id : SceneFiles(output.BoxesFolder(), {".txt"}).Ids()) {
    if (covered.contains(id)) continue;
    throw Error(
        fmt::format("{} is an earlier result for a scene that this run leaves out: choose another "
                    "--out, or remove the earlier results",
                    output.BoxesPath(id).string()));
  }
}

}  // namespace

void RunOptions::Check() const {
  RequireInRange("--min-score", min_score, -1e9, 1e9);
  RequireInRange("--nms", nms_iou, 0, 1);
}

RunSummary RunDirectory(const SceneSource& source, std::span<const std::string> ids,
                        const Detector& detector, const Segmenter& segmenter,
                        const RunOptions& options, Reporter& reporter) {
  options.Check();
  for (const std::string& name : options.classes) {
    RequireOption(FindClass(segmenter.Classes(), name).has_value(), "--classes", options.classes,
                  fmt::format("among the model's: {}", fmt::join(segmenter.Classes(), ", ")));
  }
  const OutputFolder output(options.out);
  RefuseOtherResults(output, ids);
  CreateFolder(options.out);
  const Stopwatch watch;
  Stages stages(source, ids, detector, segmenter, options);
  RunSummary summary{.min_score = options.min_score,
                     .classes = segmenter.Classes(),
                     .instances = std::vector<std::size_t>(segmenter.Classes().size())};

  using tbb::make_filter;
  constexpr auto kParallel = tbb::filter_mode::parallel;
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  std::size_t next = 0;
  reporter.Progress(kTask, 0, ids.size(), "");
  tbb::parallel_pipeline(
      PipelineTokens(),
      CountingFilter(next, ids.size()) &
          make_filter<std::size_t, SceneJob>(kParallel,
                                             [&](std::size_t i) { return stages.Read(i); }) &
          make_filter<SceneJob, Batch>(
              kInOrder, [&](SceneJob job) { return stages.Gather(std::move(job)); }) &
          make_filter<Batch, Batch>(
              kInOrder, [&](Batch batch) { return stages.Estimate(std::move(batch)); }) &
          make_filter<Batch, Batch>(kParallel,
                                    [&](Batch batch) { return stages.Write(std::move(batch)); }) &
          make_filter<Batch, void>(
              kInOrder, [&](const Batch& batch) { stages.Tally(batch, summary, reporter); }));

  // A mistake that spoils every scene, such as a wrong flag, costs no earlier result.
  if (summary.scenes == 0) {
    throw Error(fmt::format("none of the {} scenes could be read", ids.size()));
  }
  for (const SkippedScene& scene : summary.skipped_scenes) output.Remove(scene.id);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace frustum
