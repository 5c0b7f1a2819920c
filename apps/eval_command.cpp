#include <algorithm>

#include "check/check.hpp"
#include "commands.hpp"
#include "core/classes.hpp"
#include "eval/coco_evaluation.hpp"
#include "eval/drive_evaluation.hpp"
#include "eval/evaluation.hpp"
#include "eval/kitti_tracking.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/box_sequences.hpp"
#include "sources/label_source.hpp"

namespace frustum {
namespace {

bool IsMostlyFiltered(const ClassEvaluation& scores) {
  return 2 * scores.kitti.valid_objects.back() < scores.kitti.unfiltered.valid_objects;
}

// Under this, in percent, the cause is likelier in the data than in the model.
constexpr double kSuspectScore = 15;

bool IsSuspect(const ClassEvaluation& scores) {
  return scores.kitti.unfiltered.volume.r11 < kSuspectScore;
}

class EvalCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Score results: KITTI AP, point accuracy, mask IoU and box accuracy; a drive's panoptic "
        "quality; the HOTA, MOTA and id switches of tracks; or COCO AP.");
    app.footer("Example: frustum eval kitti results --split kitti/ImageSets/val.txt");
    app.add_option("DATA", data_, "A folder of labelled scenes, or of label files; or a COCO file")
        ->required();
    app.add_option("OUT", options_.results,
                   "The folder that infer or masks wrote, a folder of KITTI results, an "
                   "rgb_detection file, or COCO results")
        ->required();
    app.add_option("--split", options_.split,
                   "The scenes to score. Without it, every labelled scene needs a result")
        ->type_name("FILE");
    app.add_option("--json", json_, "Write the figures here too")->type_name("FILE");
    app.add_option("--objects", objects_, "Write each object's figures here, as JSON lines")
        ->type_name("FILE");
    app.add_flag("--unfiltered", options_.shows_unfiltered,
                 "Also print AP over all objects, whatever their height, occlusion and truncation");
    app.add_flag("--in-view", options_.is_in_view,
                 "For panoptic quality, count only the labelled objects that a camera faces");
    AddClassesFlag(
        app, classes_,
        "The classes to score; by default Car, Pedestrian, Cyclist and any other of the results");
    app.add_option("--near-clip", options_.near_clip, "Leave out nearer points, in metres")
        ->capture_default_str();
    app.add_flag("--boxes-only", boxes_only_,
                 "Score COCO results on KITTI's labels, not its masks");
    app.add_flag(
        "--tracks", scores_tracks_,
        "Score KITTI's tracking lines as its benchmark does. It is the default if OUT holds "
        "data/SEQUENCE.txt");
    AddSourceFlags(app, source_options_);
    app_ = &app;
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    if (classes_.size() == 1 && SameClass(classes_[0], kAllClasses)) classes_.clear();
    const std::optional<std::filesystem::path> results = CocoResults();
    for (const std::filesystem::path& input :
         {data_, results.value_or(options_.results), options_.split.value_or(""),
          source_options_.rig, source_options_.pairs}) {
      if (json_) RefuseOverwriting(input, *json_, "--json");
      if (objects_) RefuseOverwriting(input, *objects_, "--objects");
    }
    const OutputFolder scored(options_.results);
    scored.RequireOneRecording();
    if (OutputFolder(data_).IsMarked() && !scored.HasRun() && is_directory(scored.Root() / "lidar"))
      throw OptionError("give the recording first, and then its results");
    if (results) return ScoreImages(*results, reporter);
    RefuseFlags(*app_, {"--boxes-only"}, "is for COCO results");
    if (scores_tracks_ || HoldsKittiTracks()) return ScoreKittiTracks();
    if (!classes_.empty()) options_.classes = classes_;
    const bool asks_for_kitti = source_options_.protocol == Protocol::kKitti;
    if (!source_options_.protocol && scored.ReadBoxSource())
      source_options_.protocol = ReadRunSummary(scored.SummaryPath()).reading.protocol;
    const std::unique_ptr<FrameSource> source = OpenFrames(data_, source_options_, Needs::kLabels);
    source->UseMotion(scored.ReadMotion());
    const std::size_t cameras = source->Facts().cameras.size();
    if (asks_for_kitti && cameras != 1)
      throw OptionError("KITTI's figures need a rig with one camera");
    if (cameras == 0) RefuseFlags(*app_, {"--in-view"}, "needs a rig with a camera");
    source->Announce(reporter);
    if (json_) ProtectSceneFiles(*source, *json_, "--json");
    if (objects_) ProtectSceneFiles(*source, *objects_, "--objects");
    if (source->Facts().protocol == Protocol::kWhole || cameras != 1)
      return ScoreDrive(*source, reporter);
    const Evaluation evaluation = Evaluate(*source, options_, reporter);
    PrintResult(FormatEvaluationTable(evaluation));
    if (options_.shows_unfiltered) {
      PrintResult(FormatUnfilteredTable(evaluation));
    } else if (std::ranges::any_of(evaluation.classes, IsMostlyFiltered)) {
      reporter.Note(
          "KITTI's levels leave out most objects of a class, for their height, occlusion or "
          "truncation: --unfiltered scores them all");
    }
    PrintPanopticBesideAp(*source, reporter);
    if (std::ranges::all_of(evaluation.classes, IsSuspect)) WarnOfData(*source, reporter);
    if (json_) WriteFile(*json_, FormatEvaluationJson(evaluation));
    if (objects_) WriteFile(*objects_, FormatObjectLines(evaluation));
    return ExitStatus::kDone;
  }

 private:
  std::optional<std::filesystem::path> CocoResults() const {
    const std::filesystem::path& out = options_.results;
    if (LowerExtension(out) == ".json") return out;
    const bool is_of_masks =
        LowerExtension(data_) == ".json" ||
        (is_directory(out) && !exists(out / "boxes") && exists(out / "results.json"));
    return is_of_masks ? std::optional(out / "results.json") : std::nullopt;
  }

  // Refuses the flags that only some kinds of result take.
  void RefuseAllBut(std::initializer_list<std::string_view> used, std::string_view reason) const {
    std::vector<std::string> flags{"--objects", "--unfiltered", "--near-clip", "--tracks",
                                   "--in-view"};
    for (const CLI::Option* flag : SourceFlags(*app_)) flags.push_back(flag->get_name());
    std::erase_if(flags,
                  [&](const std::string& flag) { return std::ranges::count(used, flag) > 0; });
    RefuseFlags(*app_, flags, reason);
  }

  // It needs the scans, and the points of a run.
  void PrintPanopticBesideAp(const FrameSource& source, Reporter& reporter) const {
    const OutputFolder run(options_.results);
    const std::vector<std::string> ids = ChooseScoredScenes(source, options_);
    if (!std::ranges::all_of(
            ids, [&](const std::string& id) { return source.HasScan(id) && run.HasPoints(id); })) {
      RefuseFlags(*app_, {"--in-view"}, "needs the scans, and results with points");
      return;
    }
    DriveEvaluation evaluation = EvaluateDrive(source, options_, /*keeps_matches=*/false, reporter);
    PrintResult('\n' + FormatPanopticTables(evaluation));
  }

  bool HoldsKittiTracks() const {
    return !OutputFolder(options_.results).HasRun() &&
           HoldsTrackingFiles(options_.results / "data");
  }

  ExitStatus ScoreKittiTracks() const {
    RefuseAllBut({"--label-dir", "--tracks"}, "is not for KITTI's tracks");
    if (json_ && exists(*json_) && IsTrackingFile(*json_))
      RefuseOverwriting(*json_, *json_, "--json");
    NamedTrackScores scores = EvaluateKittiTracks(data_ / source_options_.Anchored(data_).label_dir,
                                                  options_.results, options_.split);
    std::erase_if(scores, [&](const auto& entry) {
      return !classes_.empty() && !FindClass(classes_, entry.first);
    });
    if (scores.empty()) throw OptionError("KITTI's tracks are scored for Car and Pedestrian alone");
    PrintResult(FormatTrackTable(scores));
    if (json_) WriteFile(*json_, FormatKittiTracksJson(scores));
    return ExitStatus::kDone;
  }

  void ProtectSceneFiles(const FrameSource& source, const std::filesystem::path& target,
                         std::string_view flag) const {
    if (!exists(target)) return;
    for (const std::string& id : source.LabelledIds()) {
      const FrameFiles files = source.FilesOf(id);
      std::vector<std::filesystem::path> inputs = files.labels;
      inputs.insert(inputs.end(), {files.scan, options_.results / (id + ".txt")});
      std::ranges::copy(OutputFolder(options_.results).PathsOf(id), std::back_inserter(inputs));
      for (const FrameFiles::OfView& view : files.views) {
        inputs.insert(inputs.end(), {view.image, view.calibration});
      }
      for (const std::filesystem::path& input : inputs) RefuseOverwriting(input, target, flag);
    }
  }

  void WarnOfData(const FrameSource& source, Reporter& reporter) const {
    std::vector<std::string> ids = ChooseScoredScenes(source, options_);
    std::erase_if(ids, [&](const std::string& id) { return !source.HasScan(id); });
    SpotCheck(source, ids, nullptr, {}, reporter);
  }

  ExitStatus ScoreDrive(const FrameSource& source, Reporter& reporter) const {
    if (options_.shows_unfiltered)
      throw OptionError("--unfiltered is for KITTI AP, not for a drive");
    const DriveEvaluation evaluation =
        EvaluateDrive(source, options_, objects_.has_value(), reporter);
    PrintResult(FormatDriveTable(evaluation));
    if (evaluation.scores.all.whole.PanopticQuality() < kSuspectScore) WarnOfData(source, reporter);
    if (json_) WriteFile(*json_, FormatDriveJson(evaluation));
    if (objects_) WriteFile(*objects_, FormatMatchLines(evaluation.matches));
    return ExitStatus::kDone;
  }

  ExitStatus ScoreImages(const std::filesystem::path& results, Reporter& reporter) const {
    RefuseAllBut({"--label-dir", "--image-dir"}, "is not for COCO results");
    const SourceOptions folders = source_options_.Anchored(data_);
    const std::unique_ptr<ImageSource> source = OpenImageSource(
        data_, {folders.image_dir, folders.label_dir, boxes_only_, classes_}, reporter);
    const CocoEvaluation evaluation =
        EvaluateCocoResults(*source, results, options_.split, reporter);
    PrintResult(evaluation.FormatTable());
    if (json_) WriteFile(*json_, evaluation.FormatJson());
    return ExitStatus::kDone;
  }

  CLI::App* app_ = nullptr;
  std::vector<std::string> classes_;
  bool boxes_only_ = false;
  bool scores_tracks_ = false;

  std::filesystem::path data_;
  std::optional<std::filesystem::path> json_;
  std::optional<std::filesystem::path> objects_;
  EvaluationOptions options_;
  SourceOptions source_options_;
};

}  // namespace

std::shared_ptr<Command> MakeEvalCommand() { return std::make_shared<EvalCommand>(); }

}  // namespace frustum
