#include "io/bundled_models.hpp"
#include "train/training/pointnet/frustum_training.hpp"
#include "train/training/proposer/proposer_training.hpp"
#include "train_command.hpp"

namespace frustum {
namespace {

class TrainFrustumCommand : public TrainCommand {
 public:
  void Declare(CLI::App& app) override {
    app.description("Train a Frustum-PointNet, or the proposer that finds objects in scans.");
    app.footer("Example: train_frustum --train kitti --config small --out run");
    DeclareSources(app, data_,
                   "Folders of labelled scenes, or stores from 'frustum prepare'. For the "
                   "proposer: such folders, or the word simulator");
    CLI::Option* proposer = app.add_flag(
        "--proposer", is_proposer_, "Train the proposer, whose presets are default and finetune");
    app.add_option("--weights", data_.weights,
                   "Each --train source's part of the samples, as in 3,1; by default its size")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    DeclareRun(app, PresetNames());
    app.add_option("--init", init_,
                   "Start from this model, run or bundled model (road, kitti, sim, scan), or from "
                   "a state dict "
                   "of the segmenter")
        ->type_name("NAME|PATH");
    AddClassesFlag(app, data_.classes,
                   "The classes to learn; by default a store's, or Car,Pedestrian,Cyclist");
    app.add_option("--near-clip", data_.near_clip,
                   "Leave out nearer points, in metres; by default a store's, or 1.7")
        ->excludes(proposer);
    app.add_option("--store-memory", data_.store_memory,
                   "A store that is larger than this is read from its file as needed")
        ->capture_default_str()
        ->excludes(proposer)
        ->type_name("GIB");
    AddSourceFlags(app, data_.dataset);
  }

 private:
  TrainSummary Train(const Setup& setup, Reporter& reporter) override {
    std::optional<std::filesystem::path> init = init_;
    if (init_ && !setup.continues) {
      init = FindModel(*init_);
      if (const std::string terms = ModelTerms(*init); !terms.empty()) reporter.Note(terms);
    }
    if (!init_ && !setup.continues && setup.config == "finetune") {
      reporter.Warn("--config finetune is meant for --init: this run starts from random weights");
    }
    if (is_proposer_) {
      ProposerTrainingOptions options{{},           data_,         setup.out,    init,
                                      setup.device, setup.threads, setup.control};
      if (setup.config) options.config = LoadProposerConfig(*setup.config, setup.assignments);
      return TrainProposer(options, reporter);
    }
    FrustumTrainingOptions options{{},           data_,         setup.out,    init,
                                   setup.device, setup.threads, setup.control};
    if (setup.config) options.config = LoadConfig(*setup.config, setup.assignments);
    return TrainFrustumNet(options, reporter);
  }

  bool DefaultNeedsGpu() const override { return !is_proposer_; }

  bool is_proposer_ = false;
  TrainingDataOptions data_;
  std::optional<std::filesystem::path> init_;
};

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) {
  return frustum::RunProgram("train_frustum",
                             {{"", std::make_shared<frustum::TrainFrustumCommand>()}}, argc, argv);
}
