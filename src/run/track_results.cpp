#include "run/track_results.hpp"

#include <algorithm>
#include <list>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/stopwatch.hpp"
#include "core/version.hpp"
#include "io/checksum.hpp"
#include "run/stored_sequence.hpp"
#include "run/track_journal.hpp"
#include "track/link_count.hpp"

namespace frustum {
namespace tracking {
namespace {

class ResultTracker {
 public:
  ResultTracker(const FrameSource& source, const OutputFolder& output, RunSummary summary,
                const TrackOptions& options, Reporter& reporter)
      : input_{source, output.Untracked(), summary.min_score,
               source.Facts().cameras.size() == 1 || summary.box_source == "labels"},
        output_(output),
        summary_(std::move(summary)),
        options_{options.min_track_score.value_or(summary_.min_score > 0 ? kDefaultTrackScore : 0),
                 /*guesses_beyond_ends=*/true},
        redo_(options.redo),
        reporter_(reporter),
        ids_(input_.untracked.ListIds()),
        sequences_(OrderInTime(source, ids_, reporter)) {}

  RunSummary Run() {
    const Stopwatch watch;
    if (ids_.empty()) throw InputError(input_.untracked.Root(), "has no results to track");
    TrackJournal journal(output_, MadeFrom());
    if (!redo_) journal.RefuseEdits();
    FindAll();
    journal.ClearStale(/*clears_all=*/redo_);
    const std::size_t untracked_kept = summary_.Kept();
    WriteAll(journal);
    tracking_.has_poses = std::ranges::all_of(sequences_, [](const Sequence& one) {
      return one.frames[0].moment.world_from_lidar.has_value();
    });
    tracking_.seconds = watch.Seconds();
    summary_.tracking = tracking_;
    links_.WarnIfFew(untracked_kept, ids_.size(), reporter_);
    return summary_;
  }

 private:
  std::string MadeFrom() const {
    std::uint32_t checksum = Checksum(fmt::format("{} {}", kVersion, options_.min_track_score));
    for (const Sequence& sequence : sequences_) {
      for (const auto& [id, moment] : sequence.frames) {
        const Transform pose = moment.world_from_lidar.value_or(Transform(Eigen::Scaling(0.0)));
        checksum = Checksum(fmt::format("{} {} {} {} {}\n", id, input_.untracked.StampOf(id),
                                        input_.source.Stamp(id).value_or(""), moment.seconds,
                                        fmt::join(pose.matrix().reshaped(), " ")),
                            checksum);
      }
    }
    return fmt::format("{:08x}", checksum);
  }

  void FindAll() {
    constexpr std::string_view kTask = "Tracking objects";
    reporter_.Progress(kTask, 0, ids_.size(), "");
    int next_id = 1;
    Remarks once(&reporter_);
    for (const Sequence& sequence : sequences_)
      tracks_.emplace_back(input_, sequence, summary_.classes, next_id, once);
    std::size_t done = 0;
    for (StoredSequence& tracks : tracks_) {
      tracks.Find(options_, next_id, [&] { reporter_.Progress(kTask, ++done, ids_.size(), ""); });
      tracking_.tracks += tracks.Tracks().size();
      links_.Add(tracks.Tracks());
    }
  }

  // With the same kinds of file as the untracked frame has, and always with its boxes as JSON.
  SceneOutcome WriteFrame(const StoredSequence& tracks, std::size_t k,
                          const TimedFrame& timed) const {
    const auto [frame, found] = tracks.ObjectsOf(k, summary_.classes);
    Exports exports = input_.untracked.ExportsOf(timed.id);
    exports.json = true;
    output_.Write(frame, timed.moment, found,
                  {summary_.classes, input_.untracked.HasPoints(timed.id), exports});
    SceneOutcome outcome{.id = timed.id};
    outcome.Count(found, summary_.classes);
    return outcome;
  }

  void WriteAll(const TrackJournal& journal) {
    constexpr std::string_view kTask = "Writing tracked scenes";
    RunSummary counts{.instances = std::vector<std::size_t>(summary_.classes.size()),
                      .kept = std::vector<std::size_t>(summary_.classes.size())};
    output_.Mark();
    reporter_.Progress(kTask, 0, ids_.size(), "");
    auto tracks = tracks_.begin();
    for (const Sequence& sequence : sequences_) {
      OrderedMap(
          sequence.frames.size(),
          [&](std::size_t k) {
            const SceneOutcome* finished = journal.Finished(sequence.frames[k].id);
            return finished != nullptr ? *finished : WriteFrame(*tracks, k, sequence.frames[k]);
          },
          [&](const SceneOutcome& outcome) {
            if (journal.Finished(outcome.id) == nullptr) {
              journal.Append(outcome);
            } else {
              ++tracking_.scenes_resumed;
            }
            outcome.AddTo(counts);
            tracking_.filled += outcome.filled;
            reporter_.Progress(kTask, counts.scenes, ids_.size(), "");
          });
      ++tracks;
    }
    summary_.instances = counts.instances;
    summary_.kept = counts.kept;
    summary_.object_points = counts.object_points;
  }

  TrackInput input_;
  const OutputFolder& output_;
  RunSummary summary_;
  TrackerOptions options_;
  bool redo_;
  Reporter& reporter_;
  std::vector<std::string> ids_;
  std::vector<Sequence> sequences_;
  std::list<StoredSequence> tracks_;  // One for each sequence.
  TrackingSummary tracking_;
  LinkCount links_;
};

}  // namespace
}  // namespace tracking

void TrackOptions::Check() const {
  RequireInRange("--min-track-score", min_track_score.value_or(0), 0, 1);
}

RunSummary TrackResults(const FrameSource& source, const OutputFolder& output, RunSummary summary,
                        const TrackOptions& options, Reporter& reporter) {
  options.Check();
  return tracking::ResultTracker(source, output, std::move(summary), options, reporter).Run();
}

}  // namespace frustum
