#include "commands.hpp"
#include "eval/evaluation.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

class EvalCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description("Score results: KITTI AP, point accuracy, mask IoU and box accuracy.");
    app.footer("Example: frustum eval kitti results --split kitti/ImageSets/val.txt");
    app.add_option("DATA", data_, "A folder of labelled scenes, or of label files")->required();
    app.add_option(
           "OUT", options_.results,
           "The folder that infer wrote, a folder of KITTI results, or an rgb_detection file")
        ->required();
    app.add_option("--split", options_.split,
                   "The scenes to score. Without it, every labelled scene needs a result")
        ->type_name("FILE");
    app.add_option("--json", json_, "Write the figures here too")->type_name("FILE");
    app.add_option("--objects", objects_, "Write each object's figures here, as JSON lines")
        ->type_name("FILE");
    AddClassesFlag(app, options_.classes,
                   "The classes to score; Car,Pedestrian,Cyclist by default");
    app.add_option("--near-clip", options_.near_clip, "Leave out nearer points, in metres")
        ->capture_default_str();
    AddDatasetFlags(app, dataset_options_);
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    const Evaluation evaluation =
        Evaluate(KittiDataset(data_, dataset_options_, Needs::kLabels), options_, reporter);
    PrintResult(FormatEvaluationTable(evaluation));
    if (json_) WriteFile(*json_, FormatEvaluationJson(evaluation));
    if (objects_) WriteFile(*objects_, FormatObjectLines(evaluation));
    return ExitStatus::kDone;
  }

 private:
  std::filesystem::path data_;
  std::optional<std::filesystem::path> json_;
  std::optional<std::filesystem::path> objects_;
  EvaluationOptions options_;
  DatasetOptions dataset_options_;
};

}  // namespace

std::shared_ptr<Command> MakeEvalCommand() { return std::make_shared<EvalCommand>(); }

}  // namespace frustum
