#include "run/label_recording.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "check/check.hpp"
#include "core/remarks.hpp"
#include "frustum/error.hpp"
#include "propose/image_models.hpp"
#include "report/run_report.hpp"
#include "results/result_files.hpp"
#include "run/bag_import.hpp"
#include "run/directory_runner.hpp"
#include "run/out_guard.hpp"
#include "run/run_remarks.hpp"
#include "sources/bags.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

class RecordingRun {
 public:
  RecordingRun(const RunOptions& options, Reporter& reporter)
      : options_(options),
        labelling_(options.labelling),
        reporter_(reporter),
        doubts_(&reporter),
        output_(options.out),
        data_(options.data) {}

  RunSummary Run() {
    CheckArguments();
    OpenRecording();
    const Labelling labelling = OpenNetworks();
    const std::vector<Sequence> sequences = ChooseTrackedSequences();
    if (options_.min_track_score && sequences.empty())
      throw OptionError(
          "--min-track-score is for tracking, which this data gets only with --track");
    if (IsFirst()) CheckSample(labelling, /*with_boxes=*/!labelling_.UsesDetector());
    if (IsFirst()) TakeFolder();
    RunSummary summary = LabelFrames(labelling, /*is_for_tracking=*/!sequences.empty());
    if (!IsFirst()) return summary;
    if (!sequences.empty()) summary = Track(sequences, std::move(summary));
    if (options_.report) WriteRunReport(options_.out, summary, *source_, choice_.ids, reporter_);
    if (lock_) lock_->RequireInPlace();
    if (labelling_.UsesDetector()) CheckSample(labelling, /*with_boxes=*/true);
    RemarkOnRun(summary, labelling_, labelling.labeller, source_->Facts().protocol, reporter_);
    return summary;
  }

 private:
  bool IsFirst() const { return options_.ranks->IsFirst(); }

  void CheckArguments() const {
    labelling_.Check();
    TrackOptions{options_.min_track_score}.Check();
    Exports::Parse(options_.exports);
    if (options_.min_track_score && options_.track == false)
      throw OptionError("--min-track-score is for tracking, which --no-track turns off");
  }

  void OpenRecording() {
    if (IsBag(data_)) {
      data_ = options_.out / "drive";
      ImportBag(options_.data, data_, *options_.ranks, reporter_);
    }
    source_ =
        OpenFrames(data_, options_.reading,
                   labelling_.boxes.boxes == "labels" ? Needs::kScansAndLabels : Needs::kScans);
    const SourceFacts& facts = source_->Facts();
    source_->Announce(reporter_);
    if (facts.rig) reporter_.Note("The rig is " + facts.rig->string());
    RefuseDetectorName(labelling_.boxes.PathIn(facts.parts[0]));
    if (IsFirst()) RefuseUsersFiles(options_.out, *source_, labelling_.boxes);
    choice_ = source_->Choose(source_->Ids(), options_.split);
    for (const SkippedScene& scene : choice_.unmatched) reporter_.WarnSkipped(scene);
    labelling_.SettleFind(*source_, choice_.ids);
    if (labelling_.UsesDetector() && !options_.reading.opens_images)
      throw OptionError("--no-color needs --boxes, since a detector needs the images");
    if (labelling_.UsesProposer() && !options_.labelling.segmenter.find && !facts.cameras.empty() &&
        CountImages(*source_, choice_.ids, 1) == 0)
      reporter_.Note("There are no images and no --boxes, so the objects are found in the scans");
  }

  // TBB has the cores, so a network gets several only where there are too few images to share out.
  Labelling OpenNetworks() const {
    MachineShare share{options_.ranks->Local().index,
                       options_.threads ? std::optional(1) : std::nullopt,
                       options_.ranks->Global().index};
    fs::path kept_boxes;
    if (labelling_.UsesDetector()) {
      const int images =
          static_cast<int>(CountImages(*source_, choice_.ids, options_.threads.value_or(1)));
      if (options_.threads) share.threads = *options_.threads / std::max(images, 1);
      if (!labelling_.detector) AnnounceDefaultDetector(images);
      kept_boxes = output_.DetectionsFolder();
    }
    if (!kept_boxes.empty() && !KeptBoxes::MayUse(kept_boxes)) {
      reporter_.Warn(
          std::exchange(kept_boxes, {}).string() +
          " holds files of your own, so the detector's boxes are not kept for a later run");
    }
    return OpenLabelling(labelling_, *source_, choice_.ids, share, kept_boxes, reporter_);
  }

  // Comes before any download, which would be in vain with no images.
  void AnnounceDefaultDetector(int images) const {
    if (images == 0) {
      throw InputError(
          data_,
          "has no images to find the objects in: name 2D boxes with --boxes, or pass --find lidar");
    }
    const std::string beside = FindBoxes(*source_);
    reporter_.Note(fmt::format("No --boxes is given, so the detector {} finds the 2D boxes{}",
                               kDefaultDetector,
                               beside.empty() || beside == "labels"
                                   ? ""
                                   : ". To use those beside the scans, pass --boxes " + beside));
  }

  // Empty if nothing is to be tracked. Among continuous sequences, the frames of one that is not
  // each stand alone, so that none loses an object.
  std::vector<Sequence> ChooseTrackedSequences() const {
    if (!options_.track.value_or(source_->Facts().protocol == Protocol::kWhole)) return {};
    std::vector<Sequence> sequences = OrderInTime(*source_, choice_.ids, reporter_);
    if (options_.track) return sequences;
    std::vector<Sequence> chosen;
    bool has_continuous = false;
    for (Sequence& sequence : sequences) {
      if (IsContinuous(*source_, sequence)) {
        has_continuous = true;
        chosen.push_back(std::move(sequence));
        continue;
      }
      for (const TimedFrame& frame : sequence.frames) chosen.push_back({sequence.name, {frame}});
    }
    if (has_continuous) return chosen;
    if (choice_.ids.size() > sequences.size())
      reporter_.Note(
          "The scans do not follow on from each other, so they are not tracked: --track insists");
    return {};
  }

  // Frames can be wrong in many ways that give results all the same.
  void CheckSample(const Labelling& labelling, bool with_boxes) {
    const bool is_evidence = with_boxes && labelling_.segmenter.find != Find::kLidar &&
                             !labelling_.boxes.AreProjected(*source_);
    SpotCheck(*source_, choice_.ids, is_evidence ? labelling.detector.get() : nullptr,
              ReadProfile(ModelFile(labelling_.segmenter)), doubts_);
  }

  void TakeFolder() {
    lock_ = std::make_unique<FolderLock>(options_.out);
    RefuseOtherResults(options_.out, choice_.ids);
  }

  RunSummary LabelFrames(const Labelling& labelling, bool is_for_tracking) const {
    FrameWork work{.source = *source_,
                   .detector = *labelling.detector,
                   .labeller = labelling.labeller,
                   .out = options_.out,
                   .write_points = options_.write_points,
                   .exports = Exports::Parse(options_.exports),
                   .redo = options_.redo,
                   .is_for_tracking = is_for_tracking,
                   .ranks = options_.ranks,
                   .kept = labelling.kept.get(),
                   .lock = lock_.get()};
    // A detector is slow, so each frame is written, and counted, as soon as it is done.
    if (labelling_.UsesDetector()) work.batch_points = 1;
    RunSummary summary = RunDirectory(work, choice_.ids, reporter_);
    std::ranges::copy(choice_.unmatched, std::back_inserter(summary.skipped_scenes));
    summary.data = source_->Facts().root.string();
    summary.data_path = fs::absolute(data_);
    summary.reading = options_.reading.Anchored(source_->Facts().parts[0].root);
    summary.cameras = source_->Facts().cameras;
    summary.model = ModelFile(labelling_.segmenter).string();
    summary.device = labelling.labeller.GetDevice().Name();
    summary.path = labelling.labeller.GetSegmenter().Path();
    summary.box_source = labelling_.BoxSource();
    if (IsFirst())
      ResultFiles(work.Results())
          .Replace(work.Results().SummaryPath(), FormatRunSummary(summary), reporter_);
    return summary;
  }

  RunSummary Track(std::vector<Sequence> sequences, RunSummary summary) const {
    for (Sequence& sequence : sequences) {
      std::erase_if(sequence.frames, [&](const TimedFrame& frame) {
        return !output_.Untracked().HasBoxes(frame.id);
      });
    }
    return TrackResults(*source_, sequences, output_, std::move(summary),
                        {options_.min_track_score, options_.redo}, reporter_);
  }

  const RunOptions& options_;
  LabellingOptions labelling_;
  Reporter& reporter_;
  Remarks doubts_;  // Each is told once, although the sample may be checked twice.
  OutputFolder output_;
  fs::path data_;  // For a bag, the drive that it is imported into.
  std::unique_ptr<FrameSource> source_;
  SceneChoice choice_;
  std::unique_ptr<FolderLock> lock_;  // Only the first rank holds it.
};

}  // namespace

RunSummary LabelRecording(const RunOptions& options, Reporter& reporter) {
  return RecordingRun(options, reporter).Run();
}

}  // namespace frustum
