#include "run/track_results.hpp"

#include <algorithm>

#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/stopwatch.hpp"
#include "core/version.hpp"
#include "correct/corrected_points.hpp"
#include "engine/tracks/track_net.hpp"
#include "geometry/overlap.hpp"
#include "io/bundled_models.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "report/run_report.hpp"
#include "results/result_files.hpp"
#include "results/result_tracks.hpp"
#include "run/track_journal.hpp"
#include "track/refine.hpp"

namespace frustum {
namespace tracking {
namespace {

// In an edited frame, a kept box with no points is one that a person has added, or has set to kept.
void TrustBoxesWithNoPoints(FrameObjects& found) {
  std::vector<bool> has_points(found.objects.size() + 1);
  for (const std::uint16_t instance : found.point_instances) has_points[instance] = true;
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    FrameObject& object = found.objects[k];
    if (object.status == ObjectStatus::kKept && !has_points[k + 1]) object.score = 1;
  }
}

// Tracking would fill in an object that a person has deleted or rejected, or promote it again. Such
// an object is known by its points, which it had as `written`, and has lost in `edited`.
void KeepErasures(std::span<const std::uint16_t> written, const FrameObjects& edited,
                  FrameObjects& tracked) {
  constexpr double kSameObjectIou = 0.3;
  std::vector<int> erased_excess(tracked.objects.size() + 1);
  for (std::size_t i = 0; i < written.size(); ++i)
    erased_excess[tracked.point_instances[i]] +=
        written[i] != 0 && edited.point_instances[i] == 0 ? 1 : -1;
  for (std::size_t k = 0; k < tracked.objects.size(); ++k) {
    FrameObject& object = tracked.objects[k];
    const auto replaces_it = [&](const FrameObject& one) {
      return one.status == ObjectStatus::kKept && IouBirdsEye(one.box, object.box) > kSameObjectIou;
    };
    if (erased_excess[k + 1] <= 0 || std::ranges::any_of(edited.objects, replaces_it)) continue;
    object.status = ObjectStatus::kWeak;
    object.track.reset();
    object.confidence.reset();
    object.velocity.reset();
    object.is_filled = false;
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (tracked.point_instances[i] != k + 1) continue;
      tracked.point_instances[i] = 0;
      if (!tracked.point_probabilities.empty()) tracked.point_probabilities[i] = 0;
    }
  }
}

class ResultTracker {
 public:
  ResultTracker(const FrameSource& source, std::span<const Sequence> sequences,
                const OutputFolder& output, RunSummary summary, Reporter& reporter,
                const Ranks& ranks)
      : source_(source),
        output_(output),
        untracked_(output.Untracked()),
        untracked_files_(untracked_),
        summary_(std::move(summary)),
        reporter_(reporter),
        ranks_(ranks) {
    std::string repeating;
    for (const Sequence& sequence : sequences) {
      for (const TimedFrame& frame : sequence.frames) {
        const bool is_first = &frame == sequence.frames.data();
        const bool repeats = !is_first && frame.moment.seconds <= frames_.back().moment.seconds;
        if (repeats && repeating.empty()) repeating = frame.id;
        if (is_first || repeats) sizes_.push_back(0);
        ++sizes_.back();
        frames_.push_back(frame);
      }
    }
    if (!repeating.empty()) {
      reporter.Warn(
          fmt::format("scenes such as {} have the time of the scene before them, so no "
                      "track joins the two",
                      repeating));
    }
  }

  RunSummary Run(const TrackOptions& options) {
    const Stopwatch watch;
    if (frames_.empty()) throw InputError(untracked_.Root(), "has no results to track");
    TrackerOptions tracker{.are_ids_shared = summary_.box_source == "labels",
                           .refiner = options.refiner};
    tracker.min_track_score =
        options.min_track_score.value_or(summary_.min_score > 0 ? tracker.min_track_score : 0);
    const std::string made_from = ranks_.IsFirst() ? MadeFrom(tracker) : "";

    const RefinedTracks tracks(
        sizes_, [this](std::size_t k, bool with_points) { return Read(k, with_points); }, tracker,
        summary_.classes, reporter_, {}, ranks_);
    summary_.classes = tracks.Classes();
    if (ranks_.IsFirst()) {
      TrackJournal(output_, made_from)
          .ClearStale(source_, summary_.classes, options.redo, reporter_);
      DiscardRunReport(output_, reporter_);
      output_.Mark();
    }
    const TrackJournal journal(output_, ranks_.Gather(made_from)[0]);
    ResultFiles files(output_, ranks_.Global().index);
    TrackingSummary tracking = WriteAll(tracks, journal, files);
    if (!ranks_.IsFirst()) return summary_;
    tracking.has_poses = std::ranges::all_of(
        frames_, [](const TimedFrame& one) { return one.moment.world_from_lidar.has_value(); });
    tracking.seconds = watch.Seconds();
    summary_.tracking = tracking;
    files.Replace(output_.SummaryPath(), FormatRunSummary(summary_), reporter_);
    return summary_;
  }

 private:
  std::string MadeFrom(const TrackerOptions& options) const {
    std::uint32_t checksum = Checksum(fmt::format("{} {} {} {}", kVersion, options.min_track_score,
                                                  sizes_, ChecksumOfFile(RefinerFile(options))));
    for (const auto& [id, moment] : frames_) {
      const Transform pose = moment.world_from_lidar.value_or(Transform(Eigen::Scaling(0.0)));
      checksum = Checksum(
          fmt::format("{} {} {} {} {}\n", id, untracked_files_.ContentStamp(id), source_.Stamp(id),
                      moment.seconds, fmt::join(pose.matrix().reshaped(), " ")),
          checksum);
    }
    return fmt::format("{:08x}", checksum);
  }

  FoundFrame Read(std::size_t k, bool with_points) const {
    Frame frame = source_.ReadBlankFrame(frames_[k].id);
    frame.moment = frames_[k].moment;
    const bool is_edited = untracked_files_.HasEditedBoxes(frame.id);
    if (!with_points && !is_edited)
      return {frame, untracked_.ReadObjects(frame, summary_.min_score)};
    frame.cloud = source_.ReadCloud(frame.id);
    FrameObjects found = untracked_.Read(frame, summary_.min_score);
    if (is_edited && untracked_.HasPoints(frame.id)) TrustBoxesWithNoPoints(found);
    return {std::move(frame), std::move(found)};
  }

  // With the same kinds of file as the untracked frame has.
  SceneOutcome WriteFrame(const RefinedTracks& tracks, std::size_t k, ResultFiles& files) const {
    const FoundFrame read = Read(k, /*with_points=*/true);
    FrameObjects found = tracks.ObjectsOf(k, read);
    SceneOutcome outcome{.id = read.frame.id};
    if (untracked_files_.HasEditedBoxes(outcome.id) && untracked_.HasPoints(outcome.id)) {
      KeepErasures(untracked_.ReadPointInstances(outcome.id, read.frame.cloud), read.found, found);
    }
    KeepCheckedBoxes(read.frame, read.found, found);
    outcome.files = files.Write(
        read.frame, found,
        {summary_.classes, untracked_.HasPoints(outcome.id), untracked_.ExportsOf(outcome.id)});
    outcome.Count(found, summary_.classes);
    return outcome;
  }

  TrackingSummary WriteAll(const RefinedTracks& tracks, const TrackJournal& journal,
                           ResultFiles& files) {
    TrackingSummary tracking{.tracks = tracks.Count()};
    RunSummary counts{.instances = std::vector<std::size_t>(summary_.classes.size()),
                      .kept = std::vector<std::size_t>(summary_.classes.size())};
    const auto all = static_cast<int>(frames_.size());
    const std::size_t first = ranks_.Global().First(all);
    std::string lines;
    OrderedMap(
        "Writing tracked scenes", reporter_, ranks_.Global().Size(all),
        [&](std::size_t k) {
          const SceneOutcome* finished = journal.Finished(frames_[first + k].id);
          return finished != nullptr ? *finished : WriteFrame(tracks, first + k, files);
        },
        [&](const SceneOutcome& outcome) {
          if (journal.Finished(outcome.id) == nullptr) journal.Append(outcome);
          lines += outcome.Format();
        });
    for (const std::string& of_rank : ranks_.Gather(lines)) {
      for (const SceneOutcome& outcome : ParseOutcomes(of_rank)) {
        if (!outcome.made_from.empty()) ++tracking.scenes_resumed;  // It is from the journal.
        outcome.AddTo(counts);
        tracking.filled += outcome.filled;
      }
    }
    summary_.instances = counts.instances;
    summary_.kept = counts.kept;
    summary_.object_points = counts.object_points;
    return tracking;
  }

  const FrameSource& source_;
  const OutputFolder& output_;
  OutputFolder untracked_;
  ResultFiles untracked_files_;
  RunSummary summary_;
  Reporter& reporter_;
  const Ranks& ranks_;
  std::vector<std::size_t> sizes_;  // Of the sequences.
  std::vector<TimedFrame> frames_;
};

}  // namespace
}  // namespace tracking

void TrackOptions::Check() const {
  RequireInRange("--min-track-score", min_track_score.value_or(0), 0, 1);
  if (refiner) RequireTrackNet(ReadSafetensors(FindModel(*refiner)), *refiner);
}

RunSummary TrackResults(const FrameSource& source, std::span<const Sequence> sequences,
                        const OutputFolder& output, RunSummary summary, const TrackOptions& options,
                        Reporter& reporter, const Ranks& ranks) {
  options.Check();
  Reporter silent;
  summary = tracking::ResultTracker(source, sequences, output, std::move(summary),
                                    ranks.IsFirst() ? reporter : silent, ranks)
                .Run(options);
  if (!ranks.IsFirst()) return summary;
  WriteTrackList(source, output, summary, reporter);
  const TrackingSummary tracking = summary.tracking.value_or(TrackingSummary());
  if (tracking.scenes_resumed > 0) {
    reporter.Note(fmt::format("Keeping {} tracked scenes, which an earlier run wrote",
                              tracking.scenes_resumed));
  }
  reporter.Note(fmt::format("{} tracks, with {} boxes filled in where the detector missed them",
                            tracking.tracks, tracking.filled));
  if (!tracking.has_poses)
    reporter.Note("Where there are no poses, velocities are relative to the vehicle");
  return summary;
}

}  // namespace frustum
