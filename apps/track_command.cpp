#include "commands.hpp"
#include "data_flags.hpp"
#include "frustum/error.hpp"
#include "io/folder_lock.hpp"
#include "report/run_report.hpp"
#include "results/untracked.hpp"
#include "run/kitti_tracks.hpp"
#include "run/motion_upkeep.hpp"
#include "run/track_results.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

class TrackCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Follow objects over time in finished results, and improve their boxes and points. It also "
        "tracks another detector's 3D boxes in KITTI's form.");
    app.footer(
        "Example: frustum track results\n"
        "Another detector's boxes: frustum track detections --calib calib --poses poses --out "
        "tracks");
    app.add_option(
           "RESULTS", paths_,
           "The folder that infer wrote, which may follow the drive's folder as for eval. With "
           "--out: a file or a folder of KITTI's lines")
        ->required()
        ->expected(1, 2);
    app.add_option("--min-track-score", kitti_.min_track_score, "Reject the tracks that score less")
        ->type_name("SCORE");
    CLI::Option* out =
        app.add_option("--out", out_, "The folder for data/SEQUENCE.txt")->type_name("FOLDER");
    app.add_option("--track-refiner", refiner_,
                   "A track refiner or its run, instead of the bundled one")
        ->excludes(out)
        ->type_name("PATH");
    app.add_flag("--redo", redo_,
                 "Write every scene again, and move edited tracked files to set-aside/")
        ->excludes(out);
    app.add_flag("--no-report", no_report_, "Write no index.html")->excludes(out);
    const auto add = [&](const char* flag, auto& value, const char* description) {
      return app.add_option(flag, value, description)->needs(out)->group(kOfKitti);
    };
    out->group(kOfKitti);
    add("--calib", kitti_.calibration,
        "KITTI's calibrations, with which the 2D boxes follow the 3D ones")
        ->type_name("FILE|FOLDER");
    add("--poses", kitti_.poses, "The camera's poses, with a line for each frame")
        ->type_name("FILE|FOLDER");
    add("--split", kitti_.split, "Only these sequences")->type_name("FILE");
    add("--rate", kitti_.rate, "Frames a second")->capture_default_str();
    add("--min-score", kitti_.min_score,
        "Boxes that score less can carry a track on, but start none")
        ->type_name("SCORE");
    data_flags_.Declare(app);
    app.get_option("--data")->excludes(out);
    for (CLI::Option* flag : SourceFlags(app)) flag->excludes(out);
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    return out_ ? TrackKitti(*out_, reporter) : TrackFolder(OutputFolder(paths_.back()), reporter);
  }

 private:
  static constexpr const char* kOfKitti = "ANOTHER DETECTOR'S BOXES";

  // A run that was killed while it moved the results may have the summary in either place.
  static RunSummary ReadUntrackedSummary(const OutputFolder& output) {
    const fs::path aside = output.Untracked().SummaryPath();
    if (fs::exists(aside) && output.Untracked().IsMarked()) return ReadRunSummary(aside);
    if (output.IsTracked() || !fs::exists(output.SummaryPath())) {
      throw InputError(
          output.Root(),
          "has no summary.json, so it holds no finished results: run frustum infer to its "
          "end. For another detector's boxes, give --out");
    }
    return ReadRunSummary(output.SummaryPath());
  }

  // Comes before any file is moved.
  static void RequireTrackable(const OutputFolder& results, const FrameSource& source) {
    for (const std::string& id : results.ListIds()) {
      if (!source.HasScan(id))
        throw InputError(source.Facts().root, "has no scan for the results of " + id);
      if (results.HasBoxes(id) || results.Untracked().HasBoxes(id)) continue;
      throw InputError(results.LidarBoxesPath(id), "no such file: run frustum infer again");
    }
    results.RequireScans(source, results.ListIds());
  }

  ExitStatus TrackFolder(const OutputFolder& output, Reporter& reporter) const {
    const TrackOptions options{kitti_.min_track_score, redo_, refiner_};
    options.Check();
    if (no_report_)
      data_flags_.Refuse({"--label-dir", "--label-frame", "--class-map"},
                         "is for the report, which --no-report leaves out");
    if (!fs::exists(output.Root())) throw InputError(output.Root(), "no such folder");
    if (!fs::is_directory(output.Root()))
      throw OptionError("a file of another detector's boxes needs --out");
    output.RequireOneRecording();
    if (output.Top() != output.Root()) {
      throw InputError(output.Root(),
                       "holds the boxes from before tracking: to track them again, name " +
                           output.Top().string());
    }
    const FolderLock lock(output.Root());
    RunSummary summary = FollowMove(output, ReadUntrackedSummary(output));
    const DataOverrides overrides = data_flags_.Overrides(paths_);
    const std::unique_ptr<FrameSource> source = OpenFramesOf(output, summary, overrides);
    source->Announce(reporter);
    RecordOverrides(overrides, *source, summary);
    RequireTrackable(output.BeforeTracking(), *source);
    MoveForTracking(output, reporter);
    const std::vector<std::string> ids = output.Untracked().ListIds();
    source->UseMotion({});
    std::vector<Sequence> sequences = OrderInTime(*source, ids, reporter);
    FollowMotion(
        SettleMotion(*source, sequences, output, output.ReadMotion().trusts_poses, reporter),
        *source, sequences);
    summary = TrackResults(*source, sequences, output, std::move(summary), options, reporter);
    KeepMotion(*source, sequences, output, reporter);
    if (!no_report_) WriteRunReport(output.Root(), summary, *source, ids, reporter);
    const TrackingSummary tracking = summary.tracking.value_or(TrackingSummary());
    PrintResult(fmt::format("Wrote {}: {} instances on {} tracks in {} scenes\n",
                            output.Root().string(), summary.Kept(), tracking.tracks,
                            summary.scenes));
    return ExitStatus::kDone;
  }

  ExitStatus TrackKitti(const fs::path& out, Reporter& reporter) {
    if (paths_.size() > 1) throw OptionError("with --out, give one file or folder of boxes");
    if (const OutputFolder output(paths_[0]); output.IsMarked() || output.ReadBoxSource()) {
      throw OptionError("the results of infer are tracked in their own folder: leave out --out");
    }
    kitti_.boxes = paths_[0];
    kitti_.out = out;
    RefuseOverwriting(kitti_.boxes, out / "data", "--out");
    const KittiTrackSummary summary = TrackKittiBoxes(kitti_, reporter);
    PrintResult(fmt::format(
        "Wrote {}: {} boxes on {} tracks in {} sequences; {} of them are filled in\n",
        (out / "data").string(), summary.boxes, summary.tracks, summary.sequences, summary.filled));
    return summary.spared == 0 ? ExitStatus::kDone : ExitStatus::kSkippedScenes;
  }

  std::vector<fs::path> paths_;
  std::optional<fs::path> out_;
  std::optional<std::string> refiner_;
  bool redo_ = false;
  bool no_report_ = false;
  KittiTrackOptions kitti_;
  DataFlags data_flags_;
};

}  // namespace

std::shared_ptr<Command> MakeTrackCommand() { return std::make_shared<TrackCommand>(); }

}  // namespace frustum
