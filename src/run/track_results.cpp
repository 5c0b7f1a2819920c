#include "run/track_results.hpp"

#include <algorithm>

#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/stopwatch.hpp"
#include "core/version.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "report/run_report.hpp"
#include "run/track_journal.hpp"
#include "track/refine.hpp"

namespace frustum {
namespace tracking {
namespace {

class ResultTracker {
 public:
  ResultTracker(const FrameSource& source, std::span<const Sequence> sequences,
                const OutputFolder& output, RunSummary summary, Reporter& reporter)
      : source_(source),
        output_(output),
        untracked_(output.Untracked()),
        summary_(std::move(summary)),
        reporter_(reporter) {
    for (const Sequence& sequence : sequences) {
      sizes_.push_back(sequence.frames.size());
      frames_.insert(frames_.end(), sequence.frames.begin(), sequence.frames.end());
    }
  }

  RunSummary Run(const TrackOptions& options) {
    const Stopwatch watch;
    if (frames_.empty()) throw InputError(untracked_.Root(), "has no results to track");
    TrackerOptions tracker{.are_ids_shared = summary_.box_source == "labels"};
    tracker.min_track_score =
        options.min_track_score.value_or(summary_.min_score > 0 ? tracker.min_track_score : 0);
    TrackJournal journal(output_, MadeFrom(tracker));
    if (!options.redo) journal.RefuseEdits();
    const RefinedTracks tracks(
        sizes_, [this](std::size_t k, bool with_points) { return Read(k, with_points); }, tracker,
        summary_.classes, reporter_);
    journal.ClearStale(/*clears_all=*/options.redo);
    if (IsRunReport(output_.ReportPath())) RemoveFile(output_.ReportPath());
    summary_.classes = tracks.Classes();
    TrackingSummary tracking = WriteAll(tracks, journal);
    tracking.has_poses = std::ranges::all_of(
        frames_, [](const TimedFrame& one) { return one.moment.world_from_lidar.has_value(); });
    tracking.seconds = watch.Seconds();
    summary_.tracking = tracking;
    WriteRunSummary(output_.SummaryPath(), summary_);
    return summary_;
  }

 private:
  std::string MadeFrom(const TrackerOptions& options) const {
    std::uint32_t checksum =
        Checksum(fmt::format("{} {} {}", kVersion, options.min_track_score, sizes_));
    for (const auto& [id, moment] : frames_) {
      const Transform pose = moment.world_from_lidar.value_or(Transform(Eigen::Scaling(0.0)));
      checksum =
          Checksum(fmt::format("{} {} {} {} {}\n", id, untracked_.StampOf(id), source_.Stamp(id),
                               moment.seconds, fmt::join(pose.matrix().reshaped(), " ")),
                   checksum);
    }
    return fmt::format("{:08x}", checksum);
  }

  FoundFrame Read(std::size_t k, bool with_points) const {
    Frame frame = source_.ReadBlankFrame(frames_[k].id);
    frame.moment = frames_[k].moment;
    if (with_points) frame.cloud = source_.ReadCloud(frame.id);
    FrameObjects found = with_points ? untracked_.Read(frame, summary_.min_score)
                                     : untracked_.ReadObjects(frame, summary_.min_score);
    return {std::move(frame), std::move(found)};
  }

  // With the same kinds of file as the untracked frame has.
  SceneOutcome WriteFrame(const RefinedTracks& tracks, std::size_t k) const {
    const FoundFrame read = Read(k, /*with_points=*/true);
    const FrameObjects found = tracks.ObjectsOf(k, read);
    SceneOutcome outcome{.id = read.frame.id};
    output_.Write(
        read.frame, found,
        {summary_.classes, untracked_.HasPoints(outcome.id), untracked_.ExportsOf(outcome.id)});
    outcome.Count(found, summary_.classes);
    return outcome;
  }

  TrackingSummary WriteAll(const RefinedTracks& tracks, const TrackJournal& journal) {
    TrackingSummary tracking{.tracks = tracks.Count()};
    RunSummary counts{.instances = std::vector<std::size_t>(summary_.classes.size()),
                      .kept = std::vector<std::size_t>(summary_.classes.size())};
    output_.Mark();
    OrderedMap(
        "Writing tracked scenes", reporter_, frames_.size(),
        [&](std::size_t k) {
          const SceneOutcome* finished = journal.Finished(frames_[k].id);
          return finished != nullptr ? *finished : WriteFrame(tracks, k);
        },
        [&](const SceneOutcome& outcome) {
          if (journal.Finished(outcome.id) == nullptr) {
            journal.Append(outcome);
          } else {
            ++tracking.scenes_resumed;
          }
          outcome.AddTo(counts);
          tracking.filled += outcome.filled;
        });
    summary_.instances = counts.instances;
    summary_.kept = counts.kept;
    summary_.object_points = counts.object_points;
    return tracking;
  }

  const FrameSource& source_;
  const OutputFolder& output_;
  OutputFolder untracked_;
  RunSummary summary_;
  Reporter& reporter_;
  std::vector<std::size_t> sizes_;  // Of the sequences.
  std::vector<TimedFrame> frames_;
};

}  // namespace
}  // namespace tracking

void TrackOptions::Check() const {
  RequireInRange("--min-track-score", min_track_score.value_or(0), 0, 1);
}

RunSummary TrackResults(const FrameSource& source, std::span<const Sequence> sequences,
                        const OutputFolder& output, RunSummary summary, const TrackOptions& options,
                        Reporter& reporter) {
  options.Check();
  summary =
      tracking::ResultTracker(source, sequences, output, std::move(summary), reporter).Run(options);
  const TrackingSummary tracking = summary.tracking.value_or(TrackingSummary());
  if (tracking.scenes_resumed > 0) {
    reporter.Note(fmt::format("Keeping {} tracked scenes, which an earlier run wrote",
                              tracking.scenes_resumed));
  }
  reporter.Note(fmt::format("{} tracks, with {} boxes filled in where the detector missed them",
                            tracking.tracks, tracking.filled));
  if (!tracking.has_poses)
    reporter.Note("There are no poses, so velocities are relative to the vehicle");
  return summary;
}

}  // namespace frustum
