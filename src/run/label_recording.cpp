#include "run/label_recording.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "check/check.hpp"
#include "frustum/error.hpp"
#include "propose/image_models.hpp"
#include "report/run_report.hpp"
#include "results/result_files.hpp"
#include "run/bag_import.hpp"
#include "run/directory_runner.hpp"
#include "run/motion_upkeep.hpp"
#include "run/out_guard.hpp"
#include "run/rig_upkeep.hpp"
#include "run/run_remarks.hpp"
#include "sources/bags.hpp"
#include "witness/witnesses.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

void RefuseTrackingOptions(const RunOptions& options, std::string_view reason) {
  if (!options.min_track_score && !options.track_refiner) return;
  throw OptionError(fmt::format("{} is for tracking, which {}",
                                options.min_track_score ? "--min-track-score" : "--track-refiner",
                                reason));
}

class RecordingRun {
 public:
  RecordingRun(const RunOptions& options, Reporter& reporter)
      : options_(options),
        reading_(options.reading),
        labelling_(options.labelling),
        reporter_(reporter),
        output_(options.out),
        data_(options.data) {}

  RunSummary Run() {
    options_.Check();
    OpenRecording();
    OpenNetworks(reporter_);
    std::vector<Sequence> sequences = ChooseSequences();
    const bool is_tracked = !sequences.empty() && options_.track != false;
    if (!is_tracked) RefuseTrackingOptions(options_, "this data gets only with --track");
    if (IsFirst()) TakeFolder();
    FindPoses(sequences);
    CallWitnesses(sequences);
    if (CorrectRig()) CallWitnesses(sequences);
    if (IsFirst()) CheckSample();
    RunSummary summary = LabelFrames(is_tracked);
    if (IsFirst()) KeepMotion(*source_, sequences, output_, reporter_);
    if (is_tracked) summary = Track(std::move(sequences), std::move(summary));
    if (!IsFirst()) return summary;
    if (options_.report) WriteRunReport(options_.out, summary, *source_, choice_.ids, reporter_);
    if (lock_) lock_->RequireInPlace();
    RemarkOnRun(summary, labelling_, networks_->labeller, source_->Facts().protocol, reporter_);
    return summary;
  }

 private:
  bool IsFirst() const { return options_.ranks->IsFirst(); }

  void OpenSource() {
    source_ =
        OpenFrames(data_, reading_,
                   labelling_.boxes.boxes == "labels" ? Needs::kScansAndLabels : Needs::kScans);
    source_->UseMotion(motion_);
  }

  void OpenRecording() {
    if (IsBag(data_) || !options_.bag_parts.empty()) {
      data_ = output_.DrivePath();
      ImportBag(options_.bag_parts.empty() ? std::vector{options_.data} : options_.bag_parts, data_,
                *options_.ranks, reporter_);
    }
    OpenSource();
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
  void OpenNetworks(Reporter& reporter) {
    MachineShare share{options_.ranks->Local().index,
                       options_.threads ? std::optional(1) : std::nullopt,
                       options_.ranks->Global().index};
    fs::path kept_boxes;
    if (labelling_.UsesDetector()) {
      const int images =
          static_cast<int>(CountImages(*source_, choice_.ids, options_.threads.value_or(1)));
      if (options_.threads) share.threads = *options_.threads / std::max(images, 1);
      if (!labelling_.detector) AnnounceDefaultDetector(images, reporter);
      kept_boxes = output_.DetectionsFolder();
    }
    if (!kept_boxes.empty() && !KeptBoxes::MayUse(kept_boxes)) {
      reporter.Warn(
          std::exchange(kept_boxes, {}).string() +
          " holds files of your own, so the detector's boxes are not kept for a later run");
    }
    networks_ = std::make_unique<Labelling>(
        OpenLabelling(labelling_, *source_, choice_.ids, share, kept_boxes, reporter));
  }

  // Comes before any download, which would be in vain with no images.
  void AnnounceDefaultDetector(int images, Reporter& reporter) const {
    if (images == 0) {
      throw InputError(
          data_,
          "has no images to find the objects in: name 2D boxes with --boxes, or pass --find lidar");
    }
    const std::string beside = FindBoxes(*source_);
    reporter.Note(fmt::format("No --boxes is given, so the detector {} searches the images{}",
                              kDefaultDetector,
                              beside.empty() || beside == "labels"
                                  ? ""
                                  : ". To use those beside the scans, pass --boxes " + beside));
  }

  // Empty if no frames are to be taken together, for their motion or for tracking. Among continuous
  // sequences, the frames of one that is not each stand alone, so that none loses an object.
  std::vector<Sequence> ChooseSequences() const {
    if (options_.track != true && source_->Facts().protocol != Protocol::kWhole) return {};
    if (options_.track == false && source_->Facts().is_kitti &&
        labelling_.segmenter.find != Find::kBoth)
      return {};
    std::vector<Sequence> sequences = OrderInTime(*source_, choice_.ids, reporter_);
    if (options_.track == true) return sequences;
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
    if (choice_.ids.size() > sequences.size() && !options_.track)
      reporter_.Note(
          "The scans do not follow on from each other, so they are not tracked: --track insists");
    return {};
  }

  void TakeFolder() {
    lock_ = std::make_unique<FolderLock>(options_.out);
    RefuseOtherResults(options_.out, choice_.ids);
    NoteOtherRecording(options_.out, data_, reporter_);
    if (networks_->kept) networks_->kept->Prepare(options_.redo);
    output_.AddLidars(source_->Facts().lidars);
  }

  void FindPoses(std::vector<Sequence>& sequences) {
    motion_ =
        SettleMotion(*source_, sequences, output_, options_.trusts_rig, reporter_, *options_.ranks);
    FollowMotion(motion_, *source_, sequences);
  }

  void CallWitnesses(std::vector<Sequence> sequences) {
    constexpr double kLooksPerSecond = 4;
    if (labelling_.segmenter.find != Find::kBoth) return;
    for (std::size_t k = 0, count = sequences.empty() ? choice_.ids.size() : 0; k < count; ++k)
      sequences.push_back({.frames = {{choice_.ids[k]}}});
    const auto cameras = static_cast<double>(source_->Facts().cameras.size());
    const double usual_pace = labelling_.UsesDetector() ? cameras / kLooksPerSecond : 0;
    witnesses_ = std::make_unique<witness::Witnesses>(
        witness::Means{*source_, *networks_->detector, networks_->labeller,
                       networks_->detector_classes, labelling_.look_every.value_or(usual_pace)},
        sequences);
  }

  // Whether the 2D boxes can show what is wrong with the calibration.
  bool HasEvidence() const {
    return labelling_.segmenter.find != Find::kLidar && !labelling_.boxes.AreProjected(*source_);
  }

  // Returns whether the source and the networks are now those for a corrected rig.
  bool CorrectRig() {
    std::string corrected;
    std::error_code ignored;
    if (IsFirst() && !equivalent(source_->Facts().rig.value_or(""), output_.RigPath(), ignored)) {
      witness::RigDiagnosis diagnosis;
      if (!options_.trusts_rig && HasEvidence() && !labelling_.boxes.AreLabels(*source_) &&
          witness::HasOneRigFile(*source_, choice_.ids)) {
        diagnosis = witness::DiagnoseRig(
            *source_, witnesses_ ? witnesses_->SampleLooks()
                                 : witness::SampleLooks(*source_, choice_.ids, *networks_->detector,
                                                        networks_->labeller));
      }
      corrected = KeepCorrectedRig(diagnosis, *source_, output_, reporter_).value_or("");
    }
    corrected = options_.ranks->Gather(corrected)[0];
    if (corrected.empty()) return false;
    reading_.rig = fs::absolute(corrected);
    witnesses_.reset();
    networks_.reset();
    OpenSource();
    Reporter silent;
    OpenNetworks(silent);
    return true;
  }

  // Frames can be wrong in many ways that give results all the same.
  void CheckSample() {
    const ModelProfile profile = ReadProfile(ModelFile(labelling_.segmenter));
    std::vector<witness::Look> looks;
    if (witnesses_ && labelling_.UsesDetector()) looks = witnesses_->SampleLooks();
    if (!looks.empty()) {
      RemarkOnLooks(looks, source_->Facts().cameras, reporter_);
      const witness::Replay replay = witness::ReplayLooks(looks);
      SpotCheck(*source_, replay.ids, replay.detector.get(), profile, reporter_);
    } else {
      SpotCheck(*source_, choice_.ids, HasEvidence() ? networks_->detector.get() : nullptr, profile,
                reporter_);
    }
  }

  RunSummary LabelFrames(bool is_for_tracking) const {
    const Labelling& labelling = *networks_;
    FrameWork work{.source = *source_,
                   .detector = witnesses_ ? *witnesses_ : *labelling.detector,
                   .labeller = labelling.labeller,
                   .out = options_.out,
                   .write_points = options_.write_points,
                   .exports = Exports::Parse(options_.exports),
                   .redo = options_.redo,
                   .is_for_tracking = is_for_tracking,
                   .ranks = options_.ranks,
                   .lock = lock_.get()};
    // A detector is slow, so each frame is written, and counted, as soon as it is done.
    if (labelling_.UsesDetector() && !witnesses_) work.batch_points = 1;
    RunSummary summary = RunDirectory(work, choice_.ids, reporter_);
    std::ranges::copy(choice_.unmatched, std::back_inserter(summary.skipped_scenes));
    summary.data = source_->Facts().root.string();
    summary.data_path = fs::absolute(data_);
    summary.reading = reading_.Anchored(source_->Facts().parts[0].root);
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
                        {options_.min_track_score, options_.redo, options_.track_refiner},
                        reporter_, *options_.ranks);
  }

  const RunOptions& options_;
  SourceOptions reading_;
  LabellingOptions labelling_;
  Reporter& reporter_;
  OutputFolder output_;
  fs::path data_;  // For a bag, the drive that it is imported into.
  std::unique_ptr<FrameSource> source_;
  SceneChoice choice_;
  Motion motion_;
  std::unique_ptr<Labelling> networks_;
  std::unique_ptr<witness::Witnesses> witnesses_;  // Null unless objects come from both sources.
  std::unique_ptr<FolderLock> lock_;               // Only the first rank holds it.
};

}  // namespace

void RunOptions::Check() const {
  labelling.Check();
  TrackOptions{.min_track_score = min_track_score, .refiner = track_refiner}.Check();
  Exports::Parse(exports);
  if (track == false) RefuseTrackingOptions(*this, "--no-track turns off");
}

RunSummary LabelRecording(const RunOptions& options, Reporter& reporter) {
  return RecordingRun(options, reporter).Run();
}

}  // namespace frustum
