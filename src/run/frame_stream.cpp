#include "run/frame_stream.hpp"

#include <utility>

#include "core/ordered_map.hpp"
#include "core/stopwatch.hpp"
#include "frustum/error.hpp"
#include "results/result_files.hpp"
#include "scan/ground.hpp"

namespace frustum {
namespace {

// Keeps progress moving through frames that have few or no frustums.
constexpr std::size_t kMaxFramesPerBatch = 64;
// Bounds the memory of the scans that wait for the later steps.
constexpr std::size_t kMaxKeptPoints = std::size_t{1} << 20;

struct FrameJob {
  bool is_last = false;
  SceneOutcome outcome;
  std::unique_ptr<ObjectFinder> finder;  // Null for a frame that is skipped or finished.
  std::size_t waiting = 0;               // How many of its batch's frustums are its own.
  double read_seconds = 0;
};

// Consecutive frames that go through the networks together. While one is being filled, the pipeline
// passes on empty ones.
struct FrameBatch {
  // Returns how many points the job's frustums hold.
  std::size_t TakeFrustums(FrameJob& job) {
    std::size_t points = 0;
    std::vector<Frustum> own = job.finder->TakeFrustums();
    job.waiting = own.size();
    for (Frustum& frustum : own) points += frustums.emplace_back(std::move(frustum)).points.size();
    return points;
  }

  // Gives each job that has a finder its own estimates.
  template <typename Step>
  void ForEachJob(const Step& step) {
    const std::vector<FrustumEstimate> all = std::exchange(estimates, {});
    std::span rest(all);
    for (FrameJob& job : jobs) {
      const std::span own = rest.first(job.waiting);
      rest = rest.subspan(job.waiting);
      if (job.finder) step(job, own);
    }
  }

  std::vector<FrameJob> jobs;
  std::vector<Frustum> frustums;
  std::size_t frustum_points = 0;
  std::size_t kept_points = 0;
  std::vector<FrustumEstimate> estimates;
  double network_seconds = 0;
  double write_seconds = 0;
};

// The stages of the pipeline, in order.
class Stages {
 public:
  Stages(const FrameWork& work, const Journal& journal, std::span<const std::string> ids)
      : work_(work),
        journal_(journal),
        ids_(ids),
        results_(work.Results(), work.ranks->Global().index) {}

  FrameJob Read(std::size_t index) const {
    const Stopwatch watch;
    FrameJob job{.is_last = index + 1 == ids_.size(), .outcome = {.id = ids_[index]}};
    try {
      OutputFolder::CheckName(ids_[index]);
      job.outcome.made_from = journal_.MadeFrom(ids_[index]);
      Frame frame = ReadForLabelling(work_, ids_[index], &job.outcome.broken_images);
      job.outcome.points = frame.cloud.points.size();
      job.outcome.has_returns = HasReturns(frame.cloud);
      const FrameFiles files = work_.source.FilesOf(frame.id);
      for (std::size_t k = 0; k < frame.views.size(); ++k) {
        if (files.views[k].image.empty() || !work_.source.Facts().opens_images)
          job.outcome.missing_images.push_back(frame.views[k].camera);
      }
      job.outcome.has_image = job.outcome.missing_images.size() < frame.views.size();
      FrameDetections detections = work_.detector.DetectAll(frame);
      std::ranges::move(work_.detector.BrokenImages(frame.id),
                        std::back_inserter(job.outcome.broken_images));
      job.finder = std::make_unique<ObjectFinder>(work_.labeller.Start(
          std::move(frame), std::move(detections), work_.detector.Detect3d(ids_[index])));
    } catch (const InputError& error) {
      job.outcome.fault = error.what();
    }
    job.read_seconds = watch.Seconds();
    return job;
  }

  FrameBatch Gather(FrameJob job) {
    if (job.finder) {
      job.outcome.frustum_points = filling_.TakeFrustums(job);
      filling_.frustum_points += job.outcome.frustum_points;
      filling_.kept_points += job.outcome.points;
    }
    const bool is_last = filling_.jobs.emplace_back(std::move(job)).is_last;
    const bool is_full = filling_.frustum_points >= work_.batch_points ||
                         filling_.kept_points >= kMaxKeptPoints ||
                         filling_.jobs.size() == kMaxFramesPerBatch;
    return is_last || is_full ? std::exchange(filling_, {}) : FrameBatch();
  }

  FrameBatch Estimate(FrameBatch batch) const {
    if (batch.frustums.empty()) return batch;
    const Stopwatch watch;
    batch.estimates = work_.labeller.GetSegmenter().Estimate(std::exchange(batch.frustums, {}));
    batch.network_seconds += watch.Seconds();
    return batch;
  }

  static FrameBatch Merge(FrameBatch batch) {
    const Stopwatch watch;
    batch.ForEachJob([&](FrameJob& job, std::span<const FrustumEstimate> estimates) {
      job.finder->Merge(estimates);
      batch.TakeFrustums(job);
    });
    batch.write_seconds += watch.Seconds();
    return batch;
  }

  FrameBatch Write(FrameBatch batch) {
    const Stopwatch watch;
    batch.ForEachJob([&](FrameJob& job, std::span<const FrustumEstimate> estimates) {
      WriteFrame(job.finder->Assemble(estimates), job.outcome);
      job.finder.reset();
    });
    batch.write_seconds += watch.Seconds();
    return batch;
  }

 private:
  void WriteFrame(LabelledFrame labelled, SceneOutcome& outcome) {
    const std::vector<std::string>& classes = work_.labeller.GetSegmenter().Classes();
    if (work_.lock != nullptr) work_.lock->RequireInPlace();
    outcome.files = results_.Write(labelled.frame, labelled.found,
                                   {classes, work_.write_points, work_.exports});
    outcome.Count(labelled.found, classes);
    outcome.empty_boxes = std::move(labelled.empty_boxes);
    outcome.other_classes = std::move(labelled.other_classes);
  }

  const FrameWork& work_;
  const Journal& journal_;
  std::span<const std::string> ids_;
  ResultFiles results_;
  FrameBatch filling_;
};

}  // namespace

Frame ReadForLabelling(const FrameWork& work, const std::string& id,
                       std::vector<std::string>* broken_images) {
  // An imagined camera has no colours.
  const bool uses_color = work.labeller.GetSegmenter().UsesColor() &&
                          work.labeller.Options().find.value_or(Find::kCameras) == Find::kCameras;
  return work.source.ReadFrame(id, uses_color ? ImageNeed::kPixels : work.detector.Needs(),
                               broken_images);
}

void StreamFrames(const FrameWork& work, const Journal& journal, std::span<const std::string> ids,
                  RunSummary& times, const std::function<void(const SceneOutcome&)>& finish) {
  const auto tally = [&](const FrameBatch& batch) {
    times.network_seconds += batch.network_seconds;
    times.write_seconds += batch.write_seconds;
    for (const FrameJob& job : batch.jobs) {
      times.read_seconds += job.read_seconds;
      finish(job.outcome);
    }
  };
  constexpr auto kParallel = tbb::filter_mode::parallel;
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  Stages stages(work, journal, ids);
  const auto read = tbb::make_filter<std::size_t, FrameJob>(
      kParallel, [&](std::size_t index) { return stages.Read(index); });
  const auto gather = tbb::make_filter<FrameJob, FrameBatch>(
      kInOrder, [&](FrameJob job) { return stages.Gather(std::move(job)); });
  const auto estimate = tbb::make_filter<FrameBatch, FrameBatch>(
      kInOrder, [&](FrameBatch batch) { return stages.Estimate(std::move(batch)); });
  const auto merge = tbb::make_filter<FrameBatch, FrameBatch>(
      kParallel, [](FrameBatch batch) { return Stages::Merge(std::move(batch)); });
  const auto write = tbb::make_filter<FrameBatch, FrameBatch>(
      kParallel, [&](FrameBatch batch) { return stages.Write(std::move(batch)); });
  std::size_t next = 0;
  tbb::parallel_pipeline(PipelineTokens(), CountingFilter(next, ids.size()) & read & gather &
                                               estimate & merge & estimate & write &
                                               tbb::make_filter<FrameBatch, void>(kInOrder, tally));
}

}  // namespace frustum
