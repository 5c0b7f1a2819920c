#include <algorithm>

#include "core/options.hpp"
#include "io/bundled_models.hpp"
#include "train/training/tracks/track_training.hpp"
#include "train/training/tuning/tuning.hpp"
#include "train_command.hpp"

namespace frustum {
namespace {

class TrainFrustumCommand : public TrainCommand {
 public:
  void Declare(CLI::App& app) override {
    app.description("Train a Frustum-PointNet, or the proposer that finds objects in scans.");
    app.footer("Example: train_frustum --train kitti --config small --out run");
    DeclareSources(
        app, data_,
        "Folders of labelled scenes or of results, or stores from 'frustum prepare'. For the "
        "proposer: such folders, or the word simulator");
    CLI::Option* proposer = app.add_flag(
        "--proposer", is_proposer_, "Train the proposer, whose presets are default and finetune");
    app.add_flag("--track-refiner", is_track_refiner_,
                 "Train the track refiner on simulated drives, which --train's folder keeps")
        ->excludes(proposer);
    app.add_option("--weights", data_.weights,
                   "Each --train source's part of the samples, as in 3,1; by default its size")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    app.add_option("--simulated", simulated_,
                   "With a bundled model as --init and no --weights, how many simulated scenes to "
                   "mix in; 0 trains on the data alone")
        ->check(CLI::Range(0, 1'000'000))
        ->capture_default_str()
        ->type_name("N");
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
    if (!init_ && LearnsFromResults()) init_ = is_proposer_ ? kScanModel : kRoadModel;
    std::optional<std::filesystem::path> init = init_;
    if (init_ && !setup.continues) {
      init = FindModel(*init_);
      if (const std::string terms = ModelTerms(*init); !terms.empty()) reporter.Note(terms);
    }
    if (!init_ && !setup.continues && setup.config == "finetune") {
      reporter.Warn("--config finetune is meant for --init: this run starts from random weights");
    }
    if (is_track_refiner_) {
      RequireOption(data_.train.size() == 1, "--train", data_.train.size(),
                    "one folder for --track-refiner");
      TrackTrainingOptions options{{},           data_.train[0], setup.out,    init,
                                   setup.device, setup.threads,  setup.control};
      if (setup.config) options.config = LoadTrackConfig(*setup.config, setup.assignments);
      return TrainTrackRefiner(options, reporter);
    }
    if (is_proposer_) {
      ProposerTrainingOptions options{{},           data_,         setup.out,    init,
                                      setup.device, setup.threads, setup.control};
      if (setup.config) options.config = LoadProposerConfig(*setup.config, setup.assignments);
      return Tunes() ? TuneProposer(options, reporter) : TrainProposer(options, reporter);
    }
    FrustumTrainingOptions options{{},           data_,         setup.out,    init,
                                   setup.device, setup.threads, setup.control};
    if (setup.config) options.config = LoadConfig(*setup.config, setup.assignments);
    if (!Tunes()) return TrainFrustumNet(options, reporter);
    // The proposer shares only the run's length and seed.
    std::vector<std::string> shared = setup.assignments;
    std::erase_if(shared, [](const std::string& one) {
      return !one.starts_with("train.steps=") && !one.starts_with("train.seed=");
    });
    return TuneModel(init_.value_or("").string(), options, simulated_,
                     LoadProposerConfig("finetune", shared), reporter);
  }

  bool LearnsFromResults() const {
    return std::ranges::any_of(data_.train, LabelledFrames::AreResults);
  }
  bool StartsFromBundled() const { return init_ ? NamesBundledModel(*init_) : LearnsFromResults(); }
  // A store for the older models is most often a simulated one, on the user's own rig.
  bool Tunes() const {
    const auto is_folder = [](const std::filesystem::path& path) { return is_directory(path); };
    return StartsFromBundled() && simulated_ > 0 && data_.weights.empty() &&
           (is_proposer_ || init_ == kRoadModel || std::ranges::any_of(data_.train, is_folder));
  }

  std::string DefaultConfig() const override {
    return StartsFromBundled() && !is_track_refiner_ ? "finetune" : "default";
  }
  bool DefaultNeedsGpu() const override { return !is_proposer_ && !is_track_refiner_; }

  int simulated_ = kUsualSimulatedScenes;
  bool is_proposer_ = false;
  bool is_track_refiner_ = false;
  TrainingDataOptions data_;
  std::optional<std::filesystem::path> init_;
};

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) {
  return frustum::RunProgram("train_frustum",
                             {{"", std::make_shared<frustum::TrainFrustumCommand>()}}, argc, argv);
}
