#include "run/frame_stream.hpp"

#include <algorithm>
#include <utility>

#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "core/ordered_map.hpp"
#include "core/stopwatch.hpp"
#include "frustum/error.hpp"
#include "label/object_finder.hpp"

namespace frustum {
namespace {

// Keeps progress moving through frames that have few or no frustums.
constexpr std::size_t kMaxFramesPerBatch = 64;
// Bounds the memory of the scans that wait for the later steps.
constexpr std::size_t kMaxKeptPoints = std::size_t{1} << 20;

struct FrameJob {
  bool is_last = false;
  SceneOutcome outcome;
  std::unique_ptr<ObjectFinder> finder;             // Null for a frame that is skipped or finished.
  std::vector<std::vector<BoxLine>> tracked_boxes;  // For each view, those that have track ids.
  std::size_t waiting = 0;                          // How many of its batch's frustums are its own.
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

// The views with their images' sizes alone.
std::vector<View> WithoutPixels(std::span<const View> views) {
  std::vector<View> sized;
  for (const View& view : views) {
    sized.push_back({.camera = view.camera, .calibration = view.calibration});
    if (view.image.IsEmpty()) continue;
    sized.back().calibration.image_width = view.image.width;
    sized.back().calibration.image_height = view.image.height;
  }
  return sized;
}

void AddInputTracks(std::span<const std::vector<BoxLine>> tracked_boxes, FrameObjects& found) {
  if (tracked_boxes.empty()) return;
  for (FrameObject& object : found.objects) {
    for (Sighting& sighting : object.sightings) {
      const std::vector<BoxLine>& lines = tracked_boxes[sighting.view];
      const auto line = std::ranges::find(lines, sighting.box, &BoxLine::box);
      if (line != lines.end()) sighting.track = line->track;
    }
  }
}

// The stages of the pipeline, in order.
class Stages {
 public:
  Stages(const FrameWork& work, std::span<const std::string> ids)
      : work_(work), options_(work.options), ids_(ids), output_(work.options.Results()) {}

  FrameJob Read(std::size_t index) const {
    const Stopwatch watch;
    FrameJob job{.is_last = index + 1 == ids_.size(), .outcome = {.id = ids_[index]}};
    try {
      OutputFolder::CheckName(ids_[index]);
      job.outcome.made_from = work_.journal.MadeFrom(ids_[index]);
      Frame frame = ReadFrame(ids_[index]);
      job.outcome.points = frame.cloud.points.size();
      for (const View& view : frame.views) {
        if (view.image.IsEmpty()) job.outcome.missing_images.push_back(view.camera);
      }
      job.outcome.has_image = job.outcome.missing_images.size() < frame.views.size();
      const FrameDetections detections = Wanted(work_.detector.DetectAll(frame));
      const std::vector<View> sized = WithoutPixels(frame.views);
      job.finder = std::make_unique<ObjectFinder>(std::move(frame), detections, work_.segmenter,
                                                  options_.assembly, options_.exports.NeedPoints());
      job.outcome.empty_boxes = WithLines(*job.finder, sized);
      if (options_.exports.json) job.tracked_boxes = TrackedBoxes(ids_[index], sized);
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
      filling_.kept_points += job.finder->GetFrame().cloud.points.size();
    }
    const bool is_last = filling_.jobs.emplace_back(std::move(job)).is_last;
    const bool is_full = filling_.frustum_points >= options_.batch_points ||
                         filling_.kept_points >= kMaxKeptPoints ||
                         filling_.jobs.size() == kMaxFramesPerBatch;
    return is_last || is_full ? std::exchange(filling_, {}) : FrameBatch();
  }

  FrameBatch Estimate(FrameBatch batch) const {
    if (batch.frustums.empty()) return batch;
    const Stopwatch watch;
    batch.estimates = work_.segmenter.Estimate(std::exchange(batch.frustums, {}));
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

  FrameBatch Write(FrameBatch batch) const {
    const Stopwatch watch;
    batch.ForEachJob([&](FrameJob& job, std::span<const FrustumEstimate> estimates) {
      FrameObjects found = job.finder->Assemble(estimates);
      AddInputTracks(job.tracked_boxes, found);
      WriteFrame(*job.finder, found, job.outcome);
      job.finder.reset();
    });
    batch.write_seconds += watch.Seconds();
    return batch;
  }

 private:
  // An object that is followed past its box takes colours from anywhere.
  Frame ReadFrame(const std::string& id) const {
    if (work_.detector.NeedsPixels() || options_.assembly.completes) {
      return work_.source.ReadFrame(id);
    }
    return work_.source.ReadFrameRows(id, [&](std::size_t camera, const View& view) {
      const Box2d hull = HullOfFrustums(
          Wanted({work_.detector.Detect(id, camera, view)})[0], ImageBounds(view),
          {.classes = work_.segmenter.Classes(), .margin = work_.segmenter.Margin()});
      return ImageRows{static_cast<int>(hull.top), static_cast<int>(std::ceil(hull.bottom))};
    });
  }

  FrameDetections Wanted(FrameDetections detections) const {
    for (std::vector<Detection>& of_view : detections) {
      std::erase_if(of_view, [&](const Detection& detection) {
        return !options_.classes.empty() && !FindClass(options_.classes, detection.class_name);
      });
    }
    return detections;
  }

  std::vector<SkippedBox> WithLines(const ObjectFinder& finder, std::span<const View> views) const {
    std::vector<SkippedBox> boxes = finder.Cut().empty_boxes;
    for (std::size_t camera = 0; camera < views.size(); ++camera) {
      const auto is_its = [&](const SkippedBox& box) {
        return views.size() == 1 || box.camera == views[camera].camera;
      };
      if (std::ranges::none_of(boxes, is_its)) continue;
      const auto lines = work_.detector.Lines(finder.GetFrame().id, camera, views[camera]);
      for (SkippedBox& box : boxes) {
        const auto found = std::ranges::find(lines, box.detection.box, &BoxLine::box);
        if (is_its(box) && found != lines.end()) box.line = found->line;
      }
    }
    return boxes;
  }

  std::vector<std::vector<BoxLine>> TrackedBoxes(const std::string& id,
                                                 std::span<const View> views) const {
    std::vector<std::vector<BoxLine>> boxes;
    for (const View& view : views) {
      boxes.push_back(work_.detector.Lines(id, boxes.size(), view));
      std::erase_if(boxes.back(), [](const BoxLine& line) { return !line.track; });
    }
    return boxes;
  }

  void WriteFrame(const ObjectFinder& finder, const FrameObjects& found,
                  SceneOutcome& outcome) const {
    const std::vector<std::string>& classes = work_.segmenter.Classes();
    if (work_.lock) work_.lock->RequireInPlace();
    output_.Write(finder.GetFrame(), work_.source.MomentOf(outcome.id), found,
                  {classes, options_.write_points, options_.exports});
    outcome.files = work_.journal.Files(outcome.id);
    outcome.Count(found, classes);
    outcome.other_classes = finder.Cut().other_classes;
  }

  const FrameWork& work_;
  const RunOptions& options_;
  std::span<const std::string> ids_;
  OutputFolder output_;
  FrameBatch filling_;
};

}  // namespace

void StreamFrames(const FrameWork& work, std::span<const std::string> ids, RunSummary& times,
                  const std::function<void(const SceneOutcome&)>& finish) {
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
  Stages stages(work, ids);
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
