#include "run/correct_results.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "core/ordered_map.hpp"
#include "correct/corrected_points.hpp"
#include "correct/lost_corrections.hpp"
#include "correct/returned_labels.hpp"
#include "correct/track_edits.hpp"
#include "formats/calibration/rig_correction.hpp"
#include "io/folder_lock.hpp"
#include "io/text.hpp"
#include "report/run_report.hpp"
#include "results/result_files.hpp"
#include "sources/class_map.hpp"
#include "sources/label_finder.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

class Correction {
 public:
  Correction(const CorrectOptions& options, Reporter& reporter)
      : options_(options),
        reporter_(reporter),
        results_(options.results),
        output_(options.out),
        summary_(ReadFinishedSummary(results_)),
        source_(OpenFramesOf(results_, summary_, options.overrides)),
        ids_(results_.ListIds()) {}

  RunSummary Run() {
    const std::optional<TrackEdits> edits = ReadTrackEdits(options_.with);
    source_->Announce(reporter_);
    if (ids_.empty()) throw InputError(results_.Root(), "has no results to correct");
    results_.SpotCheckScans(*source_, ids_);
    frames_ = ReadResultFrames(*source_, results_, summary_, WhichObjects::kAll, reporter_);
    if (edits) {
      guessed_ = ApplyTrackEdits(*edits, frames_, reporter_);
    } else {
      TakeLabels();
    }
    SettleClasses();

    const FolderLock lock(output_.Root());
    ClearFolder();
    ResultFiles files(output_);
    CopyRecords(files);
    WriteFrames(files);
    files.Replace(output_.SummaryPath(), FormatRunSummary(summary_), reporter_);
    if (options_.report) WriteRunReport(output_.Root(), summary_, *source_, ids_, reporter_);
    lock.RequireInPlace();
    return summary_;
  }

 private:
  void TakeLabels() {
    LabelFinder finder(options_.overrides.reading.label_frame);
    finder.Add(options_.with, /*is_given=*/true, *source_, ids_, reporter_);
    const ClassMap class_map(options_.overrides.reading.class_map);
    std::vector<std::string> classes;
    const auto read = [&](const std::string& id) -> std::optional<ReturnedLabels> {
      const LabelFinder::Place* place = finder.Find(id);
      if (place == nullptr || place->review == LabelReview::kPassedOver) return std::nullopt;
      ReturnedLabels labels{LabelFinder::Read(*place, source_->ReadBlankFrame(id)),
                            place->review == LabelReview::kReviewed,
                            place->store->IsArchive() ? kCvatDrift : kFileDrift};
      std::erase_if(labels.objects, [](const FrameObject& label) {
        return SameClass(label.class_name, kDontCare);
      });
      for (FrameObject& label : labels.objects) {
        EnlistClass(classes, label.class_name);
        class_map.Rename(label.class_name);
      }
      drifts_[id] = labels.drift;
      return labels;
    };
    reviewed_ = ApplyLabels(read, frames_, reporter_);
    if (drifts_.empty()) {
      throw InputError(options_.with,
                       fmt::format("has no labels for any of the {} scenes, such as {}",
                                   ids_.size(), Quoted(ids_[0])));
    }
    class_map.WarnOfAbsent(classes, reporter_);
    reporter_.Note(fmt::format("{} of the {} scenes have labels, and {} were changed or reviewed",
                               drifts_.size(), ids_.size(), reviewed_.size()));
  }

  // The run's classes keep their places, and so their numbers in the points' labels.
  void SettleClasses() {
    std::vector<std::string>& classes = summary_.classes;
    const std::size_t known = classes.size();
    for (ResultFrame& frame : frames_) {
      for (FrameObject& object : frame.objects)
        object.class_name = EnlistClass(classes, object.class_name);
      if (classes.size() <= kMaxClasses) continue;
      throw InputError(options_.with,
                       fmt::format("makes more classes than the limit of {}", kMaxClasses));
    }
    if (classes.size() > known) {
      reporter_.Note(fmt::format("These classes are new: {}",
                                 fmt::join(std::span(classes).subspan(known), ", ")));
    }
  }

  void RefuseOthersFolder() const {
    const auto refuse = [&](std::string_view what) {
      throw OptionError(fmt::format("{} {}: choose another --out", output_.Root().string(), what));
    };
    if (fs::equivalent(output_.Root(), results_.Root())) refuse("holds the results to correct");
    if (!output_.IsCorrected() && (output_.HasRun() || !ListFolder(output_.Root()).empty()))
      refuse("holds other files than corrected results");
    const fs::path with = fs::canonical(options_.with);
    if (fs::is_directory(with) &&
        !with.lexically_relative(fs::canonical(output_.Root())).native().starts_with("..")) {
      refuse("holds the labels");
    }
    const std::vector<std::string> earlier = output_.ListIds();
    if (!std::ranges::includes(ids_, earlier)) refuse("holds the corrections of other scenes");
    try {
      output_.SpotCheckScans(*source_, earlier);
    } catch (const InputError&) {
      refuse("holds the corrections of another recording");
    }
  }

  double DriftOf(const std::string& id) const {
    return drifts_.contains(id) ? drifts_.at(id) : kFileDrift;
  }

  // The earlier corrections may exist nowhere else.
  void RefuseToLoseCorrections() const {
    const auto check = [&](std::size_t k) {
      const std::string& id = frames_[k].id;
      if (!output_.HasBoxes(id)) return false;
      const Frame blank = source_->ReadBlankFrame(id);
      const FrameObjects original = results_.ReadObjects(blank, summary_.min_score);
      const FrameObjects earlier = output_.ReadObjects(blank, summary_.min_score);
      const FrameObject* lost =
          FindLostCorrection(original.objects, earlier.objects, frames_[k].objects, DriftOf(id));
      if (lost == nullptr) return true;
      throw Error(fmt::format(
          "{0} has corrections that the new ones lack, such as of {1} in scene {2}. To add to "
          "them, correct {0} itself, into a new folder. To replace them, pass --redo",
          output_.Root().string(),
          lost->track ? fmt::format("track {}", *lost->track) : "a " + lost->class_name, id));
    };
    OrderedMap(frames_.size(), check, [](bool /*was_checked*/) {});
  }

  // The summary goes first and comes back last, so that no command takes half a run for a whole.
  void ClearFolder() const {
    RefuseOthersFolder();
    ResultFiles files(output_);
    if (!options_.redo) files.RefuseEdits(ids_);
    if (!options_.redo && fs::exists(output_.SummaryPath())) RefuseToLoseCorrections();
    output_.MarkCorrected();
    for (const fs::path& path : {output_.SummaryPath(), output_.TracksPath()})
      files.Discard(path, reporter_);
    DiscardRunReport(output_, reporter_);
    files.Remove(ids_, reporter_);
  }

  // All else that a reader needs, so that the corrected results stand alone.
  void CopyRecords(ResultFiles& files) {
    output_.AddLidars(results_.Lidars());
    std::map<fs::path, fs::path> copies{{results_.MotionPath(), output_.MotionPath()}};
    for (const ResultFrame& frame : frames_)
      copies.emplace(results_.PosesPath(frame.sequence), output_.PosesPath(frame.sequence));
    for (const auto& [from, to] : copies) {
      fs::is_regular_file(from) ? files.Replace(to, ReadFile(from, kMaxTextBytes), reporter_)
                                : files.Discard(to, reporter_);
    }
    RecordOverrides(options_.overrides, *source_, summary_);
    if (std::error_code ignored;
        fs::equivalent(summary_.reading.rig, results_.RigPath(), ignored)) {
      const RigFile rig = LoadRigFile(results_.RigPath());
      const std::vector<CameraCorrection> none(rig.cameras.size());
      files.Replace(output_.RigPath(), FormatCorrectedRig(rig, none, output_.Root()), reporter_);
      summary_.reading.rig = fs::absolute(output_.RigPath());
    }
    WriteReviewed(files);
  }

  void WriteReviewed(ResultFiles& files) const {
    std::set<std::string> ids(reviewed_.begin(), reviewed_.end());
    if (const fs::path earlier = ReviewedListPath(results_.Root()); fs::exists(earlier)) {
      for (const std::string& id : Split(earlier).Select(ids_)) ids.insert(id);
    }
    const fs::path path = ReviewedListPath(output_.Root());
    ids.empty() ? files.Discard(path, reporter_)
                : files.Replace(path, fmt::format("{}\n", fmt::join(ids, "\n")), reporter_);
  }

  SceneOutcome WriteFrame(const ResultFrame& corrected, ResultFiles& files) const {
    const std::string& id = corrected.id;
    Frame frame = source_->ReadBlankFrame(id);
    frame.cloud = source_->ReadCloud(id);
    if (summary_.tracking) frame.moment = corrected.moment;
    const double drift = DriftOf(id);
    const FrameObjects before = results_.Read(frame, summary_.min_score);
    FrameObjects found = WithPoints(frame, before, corrected.objects, drift);
    if (guessed_.contains(id))
      found = WithPoints(frame, before, DropEmptyGuesses(frame, found, guessed_.at(id)), drift);
    if (!results_.HasPoints(id)) std::ranges::fill(found.point_instances, 0);
    files.Write(frame, found, {summary_.classes, results_.HasPoints(id), results_.ExportsOf(id)});
    SceneOutcome outcome{.id = id};
    outcome.Count(found, summary_.classes);
    return outcome;
  }

  void WriteFrames(ResultFiles& files) {
    RunSummary counts{.instances = std::vector<std::size_t>(summary_.classes.size()),
                      .kept = std::vector<std::size_t>(summary_.classes.size())};
    TrackingSummary tracking = summary_.tracking.value_or(TrackingSummary());
    tracking.filled = 0;
    OrderedMap(
        "Writing corrected scenes", reporter_, frames_.size(),
        [&](std::size_t k) { return WriteFrame(frames_[k], files); },
        [&](const SceneOutcome& outcome) {
          outcome.AddTo(counts);
          tracking.filled += outcome.filled;
        });
    summary_.instances = counts.instances;
    summary_.kept = counts.kept;
    summary_.object_points = counts.object_points;
    if (!summary_.tracking && ListTracks(frames_).empty()) return;
    tracking.has_poses = std::ranges::all_of(
        frames_, [](const ResultFrame& one) { return one.moment.world_from_lidar.has_value(); });
    tracking.tracks = WriteTrackList(*source_, output_, summary_, reporter_);
    summary_.tracking = tracking;
  }

  const CorrectOptions& options_;
  Reporter& reporter_;
  OutputFolder results_;
  OutputFolder output_;
  RunSummary summary_;
  std::unique_ptr<FrameSource> source_;
  std::vector<std::string> ids_;
  std::vector<ResultFrame> frames_;
  std::map<std::string, double> drifts_;  // For the frames that have labels.
  std::vector<std::string> reviewed_;
  GuessedTracks guessed_;
};

}  // namespace

RunSummary CorrectResults(const CorrectOptions& options, Reporter& reporter) {
  return Correction(options, reporter).Run();
}

}  // namespace frustum
