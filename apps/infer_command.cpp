#include <fmt/format.h>

#include "commands.hpp"
#include "model_flags.hpp"
#include "run/label_folder.hpp"

namespace frustum {
namespace {

class InferCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Label every point with its object, fit a 3D box to each object, and track the objects. "
        "Without --boxes, the objects are found in the scans, and the detector detr checks them in "
        "a few of the images.");
    app.footer(
        "Example: frustum infer drive --out results\n"
        "Every drive and bag in a folder: frustum infer recordings --out results\n"
        "With 2D boxes of your own: frustum infer kitti --boxes detections --out results\n"
        "With your own rig: frustum infer drive --rig rig.toml --boxes yolo --out results\n"
        "With several cameras: frustum infer nuscenes --split scene-0103 --boxes labels --out "
        "results");
    app.add_option("DATA", options_.data,
                   "A drive, a ROS bag, a folder of those, a KITTI or nuScenes folder, or one scan")
        ->required();
    app.add_option("--out", options_.out,
                   "The folder for boxes/, points/, summary.json and index.html")
        ->required()
        ->type_name("FOLDER");
    AddLabellingFlags(app, options_.labelling);
    app.get_option("--boxes")->check(RefuseEmpty);
    for (const char* flag : {"--detector-classes", "--detector-set"})
      app.get_option(flag)->excludes("--boxes");
    AddObjectFlags(app, options_.labelling);
    app.add_option("--look-every", options_.labelling.look_every,
                   "How often each camera is searched; 0 is every image. By default the cameras "
                   "share four images for each second of the recording")
        ->type_name("SECONDS");
    app.add_option("--split", options_.split, "Only these scenes")->type_name("FILE");
    app.add_flag_callback(
        "--no-points", [this] { options_.write_points = false; }, "Write no point labels");
    app.add_option("--export", options_.exports,
                   "Also write labelled clouds (pcd, ply), or a cloud for each object (objects)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    app.add_flag_callback(
           "--no-color", [this] { options_.reading.opens_images = false; },
           "Open no image, even for a model that takes colour. The points then have no colour, and "
           "boxes are clipped "
           "only to a size that the calibration states")
        ->excludes("--detector");
    AddRunFlags(app);
  }

  void AddRunFlags(CLI::App& app) {
    CLI::Option* track = app.add_flag_callback(
        "--track", [this] { options_.track = true; },
        "Follow the objects over time: each gets a track and a velocity, its boxes and points "
        "improve, and the frames that the detector missed are filled in. By default, a continuous "
        "recording is tracked");
    app.add_flag_callback(
           "--no-track", [this] { options_.track = false; }, "Do not track")
        ->excludes(track);
    app.add_option("--min-track-score", options_.min_track_score,
                   "Reject the tracks that score less")
        ->type_name("SCORE");
    app.add_option("--track-refiner", options_.track_refiner,
                   "A track refiner or its run, instead of the bundled one")
        ->type_name("PATH");
    app.add_flag(
        "--trust-rig", options_.trusts_rig,
        "Use the calibration, the times and the poses as they are, even if they seem wrong");
    app.add_flag_callback(
        "--no-report", [this] { options_.report = false; }, "Write no index.html");
    app.add_flag("--redo", options_.redo,
                 "Do again the scenes that an earlier run finished, and their detection. Edited "
                 "results are moved to set-aside/");
    AddSourceFlags(app, options_.reading);
  }

  bool UsesRanks() const override { return true; }
  std::filesystem::path MeetingFolder() const override { return options_.out / ".ranks"; }

  ExitStatus Run(const Launch& launch, Reporter& reporter) override {
    options_.ranks = &launch.ranks;
    options_.threads = launch.threads;
    if (const auto outcomes = LabelFolder(options_, reporter))
      return launch.ranks.IsFirst() ? Conclude(*outcomes) : ExitStatus::kDone;
    const RunSummary summary = LabelRecording(options_, reporter);
    if (!launch.ranks.IsFirst()) return ExitStatus::kDone;
    PrintResult(fmt::format(
        "Wrote {}: {} instances in {} scenes; {} scenes skipped, {} boxes with no points\n",
        options_.out.string(), summary.Kept(), summary.scenes, summary.skipped_scenes.size(),
        summary.skipped_boxes.size()));
    return summary.skipped_images.empty() ? DoneUnless(summary.skipped_scenes)
                                          : ExitStatus::kSkippedScenes;
  }

 private:
  ExitStatus Conclude(std::span<const RecordingOutcome> outcomes) const {
    RecordingOutcome all;
    std::size_t failed = 0;
    for (const RecordingOutcome& one : outcomes) {
      all.objects += one.objects;
      all.frames += one.frames;
      all.skipped += one.skipped;
      if (one.error) ++failed;
    }
    PrintResult(fmt::format(
        "Wrote {}: {} instances in {} scenes of {} recordings; {} recordings skipped\n",
        options_.out.string(), all.objects, all.frames, outcomes.size() - failed, failed));
    return failed + all.skipped == 0 ? ExitStatus::kDone : ExitStatus::kSkippedScenes;
  }

  RunOptions options_;
};

}  // namespace

std::shared_ptr<Command> MakeInferCommand() { return std::make_shared<InferCommand>(); }

}  // namespace frustum
