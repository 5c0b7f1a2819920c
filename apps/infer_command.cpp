#include <algorithm>
#include <numeric>

#include "bag_import.hpp"
#include "commands.hpp"
#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/remarks.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "model_flags.hpp"
#include "model_profile.hpp"
#include "report/run_report.hpp"
#include "results/output_folder.hpp"
#include "run/directory_runner.hpp"
#include "run/out_guard.hpp"
#include "run/track_results.hpp"
#include "sources/bags.hpp"
#include "sources/frame_source.hpp"
#include "track_flags.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

class InferCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Label every point with its object, and fit a 3D box to each object. Without --boxes, the "
        "detector detr finds the objects in the images.");
    app.footer(
        "Example: frustum infer drive --out results\n"
        "With 2D boxes of your own: frustum infer kitti --boxes detections --out results\n"
        "With your own rig: frustum infer drive --rig rig.toml --boxes yolo --out results\n"
        "With several cameras: frustum infer nuscenes --split scene-0103 --boxes labels --out "
        "results");
    app.add_option("DATA", data_,
                   "A folder of scenes, a drive, a ROS bag, a nuScenes root, or one scan")
        ->required();
    app.add_option("--out", options_.out,
                   "The folder for boxes/, points/, summary.json and index.html")
        ->required()
        ->type_name("FOLDER");
    AddBoxFlags(app, box_options_);
    app.get_option("--boxes")->check(RefuseEmpty);
    AddDetectorFlags(app, network_options_);
    for (const char* flag : {"--detector-classes", "--detector-set"})
      app.get_option(flag)->excludes("--boxes");
    AddModelFlag(app, network_options_.model);
    app.add_option("--split", split_, "Only these scenes")->type_name("FILE");
    app.add_option("--min-score", options_.assembly.min_score,
                   "Boxes that score less are written, but claim no points")
        ->capture_default_str();
    app.add_option(
           "--nms", nms_iou_,
           fmt::format(
               "3D boxes that overlap a better one by more than this IoU score low "
               "and claim no points; by default {}, or 1 with the true boxes of a folder of scenes",
               kDetectorNmsIou))
        ->type_name("IOU");
    AddClassesFlag(
        app, network_options_.classes,
        "Only these classes. The road model also takes any that it has no name for, or all");
    app.add_flag_callback(
        "--keep-classes", [this] { network_options_.corrects_classes = false; },
        "Keep each 2D box's class, even where the points show that a car is a van");
    app.add_flag_callback(
        "--no-points", [this] { options_.write_points = false; }, "Write no point labels");
    app.add_option(
           "--export", exports_,
           "For other tools: labelled clouds (pcd, ply), boxes in the LiDAR frame (json), a "
           "cloud for each object (objects), or none. By default json for a drive, and else "
           "pcd,json with a rig file")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    app.add_flag_callback(
           "--no-color", [this] { source_options_.opens_images = false; },
           "Open no image, which is faster. The points then have no colour, and boxes are clipped "
           "only to a size that the calibration states")
        ->excludes("--detector");
    AddRunFlags(app);
  }

  void AddRunFlags(CLI::App& app) {
    CLI::Option* track = app.add_flag(
        "--track", options_.is_for_tracking,
        "Follow the objects over time: each gets a track and a velocity, its boxes and points "
        "improve, and the frames that the detector missed are filled in");
    app.add_option("--min-track-score", tracking_.min_track_score,
                   "Drop tracks whose three best boxes score less on average")
        ->needs(track)
        ->type_name("SCORE");
    app.add_flag("--no-report", no_report_, "Write no index.html");
    app.add_flag("--redo", options_.redo,
                 "Do again the scenes that an earlier run finished, and their detection");
    AddDeviceFlags(app, network_options_.device);
    AddSourceFlags(app, source_options_);
  }

  bool UsesRanks() const override { return true; }

  ExitStatus Run(const Launch& launch, Reporter& reporter) override {
    CheckFlags(launch, reporter);
    if (IsBag(data_)) {
      ImportBag(data_, options_.out / "drive", launch.ranks, reporter);
      data_ = options_.out / "drive";
    }
    const std::unique_ptr<FrameSource> source =
        OpenFrames(data_, source_options_, UsesLabels() ? Needs::kScansAndLabels : Needs::kScans);
    const SourceFacts& facts = source->Facts();
    source->Announce(reporter);
    RefuseDetectorName(box_options_.PathIn(facts.parts[0]));
    if (launch.ranks.IsFirst()) RefuseUsersFiles(options_.out, *source, box_options_);
    options_.assembly =
        AssemblyOptions::For(*source, box_options_, options_.assembly.min_score, nms_iou_);
    if (exports_.empty() && (facts.is_drive || facts.rig)) {
      options_.exports = {.pcd = !facts.is_drive, .json = true};
    }
    options_.exports.json = options_.exports.json || options_.is_for_tracking;
    const SceneChoice choice = source->Choose(source->Ids(), split_);
    const std::vector<std::string>& ids = choice.ids;
    for (const SkippedScene& scene : choice.unmatched) reporter.WarnSkipped(scene);
    if (UsesDetector()) PlanDetection(*source, ids, launch, reporter);
    network_options_.is_for_drive = facts.is_drive;
    Networks networks(network_options_, reporter);
    if (UsesDetector()) KeepDetections(networks, reporter);
    const std::unique_ptr<Detector> detector =
        networks.OpenDetector(box_options_, *source, ids, reporter);
    if (facts.rig) reporter.Note("The rig is " + facts.rig->string());
    // Scenes can be wrong in many ways that give results all the same.
    const ModelProfile profile = ReadProfile(networks.ModelPath());
    Remarks doubts(&reporter);
    if (launch.ranks.IsFirst()) {
      const bool is_evidence = !UsesDetector() && !box_options_.AreProjected(*source);
      SpotCheck(*source, ids, is_evidence ? detector.get() : nullptr, profile, doubts);
    }

    options_.model_stamp = networks.Stamp();
    options_.ranks = &launch.ranks;
    options_.on_change = [this] { RemoveSummaries(); };
    options_.on_finish = [&](RunSummary& summary) {
      std::ranges::copy(choice.unmatched, std::back_inserter(summary.skipped_scenes));
      Describe(facts, networks, summary);
      Finish(*source, ids, summary, reporter);
    };
    const RunSummary summary =
        RunDirectory(*source, ids, *detector, networks.GetSegmenter(), options_, reporter);
    if (!launch.ranks.IsFirst()) return ExitStatus::kDone;
    if (UsesDetector()) SpotCheck(*source, ids, detector.get(), profile, doubts);
    Conclude(summary, reporter);
    return DoneUnless(summary.skipped_scenes);
  }

 private:
  bool UsesDetector() const { return network_options_.UsesDetector(); }
  bool UsesLabels() const { return box_options_.boxes == "labels"; }

  void CheckFlags(const Launch& launch, Reporter& reporter) {
    network_options_.uses_default_detector = box_options_.boxes.empty();
    network_options_.threads = 1;  // TBB has the cores.
    if (UsesDetector() && !source_options_.opens_images)
      throw OptionError("--no-color needs --boxes, since a detector needs the images");
    if (UsesDetector() && box_options_.format != BoxFormat()) {
      const std::string text =
          "the flags that say how to read files of 2D boxes, such as --box-classes, need --boxes";
      if (!network_options_.detector) throw OptionError(text);
      reporter.Warn(text + ", and are ignored. See --detector-classes");
    }
    network_options_.device.local_rank = launch.ranks.Local().index;
    options_.assembly.nms_iou = nms_iou_.value_or(kDetectorNmsIou);
    options_.assembly.Check();
    options_.exports = Exports::Parse(exports_);
    if (!network_options_.WantsAllClasses()) options_.classes = network_options_.classes;
    if (FindClass(options_.classes, kAllClasses))
      throw OptionError("--classes takes either all, or a list of names");
    tracking_.redo = options_.redo;
    tracking_.Check();
  }

  // Comes before any download, which would be in vain with no images.
  void PlanDetection(const FrameSource& source, std::span<const std::string> ids,
                     const Launch& launch, Reporter& reporter) {
    const std::size_t images = CountImages(source, ids, launch.threads);
    if (images == 0 && !network_options_.detector) {
      throw InputError(
          data_,
          "has no images to find the objects in: name 2D boxes with --boxes, or see frustum check");
    }
    network_options_.threads = launch.threads / std::max(static_cast<int>(images), 1);
    options_.batch_points =
        1;  // So that each scene is written, and counted, as soon as it is done.
    if (network_options_.detector) return;
    const std::string beside = FindBoxes(source);
    reporter.Note(fmt::format("No --boxes is given, so the detector {} finds the 2D boxes{}",
                              kDefaultDetector,
                              beside.empty() || beside == "labels"
                                  ? ""
                                  : ". To use those beside the scans, pass --boxes " + beside));
  }

  void KeepDetections(Networks& networks, Reporter& reporter) {
    const fs::path folder = OutputFolder(options_.out).DetectionsFolder();
    if (!KeptBoxes::MayUse(folder)) {
      reporter.Warn(
          folder.string() +
          " holds files of your own, so the detector's boxes are not kept for a later run");
      return;
    }
    options_.on_start = [this, &kept = networks.KeepBoxesIn(folder)] {
      kept.Prepare(options_.redo);
    };
  }

  void Describe(const SourceFacts& facts, const Networks& networks, RunSummary& summary) const {
    summary.data = facts.root.string();
    summary.data_path = fs::absolute(data_);
    summary.reading = source_options_;
    summary.cameras = facts.cameras;
    summary.model = networks.ModelPath().string();
    summary.device = networks.GetDevice().Name();
    summary.path = networks.GetSegmenter().Path();
    summary.box_source =
        UsesDetector() ? "the detector " + network_options_.DetectorName() : box_options_.boxes;
  }

  void Finish(const FrameSource& source, std::span<const std::string> ids, RunSummary& summary,
              Reporter& reporter) const {
    WriteRunSummary(options_.Results().SummaryPath(), summary);
    if (options_.is_for_tracking) {
      const OutputFolder output(options_.out);
      summary = TrackResults(source, output, summary, tracking_, reporter);
      WriteRunSummary(output.SummaryPath(), summary);
    }
    if (!no_report_) WriteRunReport(options_.out, summary, source, ids, reporter);
  }

  // An earlier run's.
  void RemoveSummaries() const {
    const OutputFolder output(options_.out);
    RemoveFile(output.SummaryPath());
    RemoveFile(options_.Results().SummaryPath());
    if (IsRunReport(output.ReportPath())) RemoveFile(output.ReportPath());
  }

  // `road` takes any name for a class, so a misspelt one shows only in the counts.
  void WarnOfAbsentClasses(const RunSummary& summary, Reporter& reporter) const {
    for (const std::string& name : options_.classes) {
      const std::optional<int> index = FindClass(summary.classes, name);
      if (index && summary.instances.at(*index) > 0) continue;
      reporter.Warn(fmt::format(
          "--classes names {}, but no object is of that class: do the 2D boxes spell it so?",
          Quoted(name)));
    }
  }

  void Conclude(const RunSummary& summary, Reporter& reporter) const {
    if (!source_options_.opens_images) {
      reporter.Note("No image was opened, so the points have no colour");
    } else if (summary.cameras.size() > 1) {
      for (const auto& [camera, count] : summary.missing_images) {
        reporter.Note(fmt::format("{} of {} scenes have no image of the camera {}", count,
                                  summary.scenes, camera));
      }
    } else if (summary.scenes_without_image > 0) {
      reporter.Note(fmt::format("{} of {} scenes have no image, so their points have no colour",
                                summary.scenes_without_image, summary.scenes));
    }
    if (!summary.other_classes.empty()) {
      reporter.Note(DescribeOtherClasses(summary.other_classes, summary.classes));
    }
    reporter.Note(fmt::format("The model ran on {}, with {}", summary.device, summary.path));
    const std::size_t instances = std::reduce(summary.instances.begin(), summary.instances.end());
    if (summary.skipped_boxes.size() > instances) {
      reporter.Warn(
          "most 2D boxes hold no points: do the boxes, the calibration and the scans belong "
          "together? See frustum check");
    } else if (instances == 0 && !summary.other_classes.empty()) {
      reporter.Warn(fmt::format("no 2D box is of one of the model's classes: {}. See --class-map",
                                fmt::join(summary.classes, ", ")));
    } else if (instances == 0 && UsesDetector()) {
      reporter.Warn(
          "the detector found no object: does frustum check show the images upright, and as you "
          "know them?");
    } else if (instances > 0 && summary.Kept() == 0 && options_.assembly.completes) {
      reporter.Warn(
          "every 2D box scores too low, or the model doubts its 3D box: --min-score 0 keeps them "
          "all");
    } else if (instances > 0 && summary.object_points == 0) {
      reporter.Warn(fmt::format("no instance has a point: does any box reach --min-score {}?",
                                summary.min_score));
    }
    if (instances > summary.Kept()) {
      reporter.Note(fmt::format("{} more boxes are written as duplicates or weak, with no points",
                                instances - summary.Kept()));
    }
    WarnOfAbsentClasses(summary, reporter);
    if (summary.tracking) NoteTracking(*summary.tracking, reporter);
    PrintResult(fmt::format(
        "Wrote {}: {} instances in {} scenes; {} scenes skipped, {} boxes with no points\n",
        options_.out.string(), summary.Kept(), summary.scenes, summary.skipped_scenes.size(),
        summary.skipped_boxes.size()));
  }

  fs::path data_;
  BoxOptions box_options_;
  std::vector<std::string> exports_;
  NetworkOptions network_options_;
  std::optional<fs::path> split_;
  std::optional<double> nms_iou_;
  bool no_report_ = false;
  RunOptions options_;
  TrackOptions tracking_;
  SourceOptions source_options_;
};

}  // namespace

std::shared_ptr<Command> MakeInferCommand() { return std::make_shared<InferCommand>(); }

}  // namespace frustum
