#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/bundled_models.hpp"
#include "program.hpp"
#include "training/frustum_training.hpp"

namespace frustum {
namespace {

class TrainCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description("Train a Frustum-PointNet.");
    app.footer("Example: train_frustum --train kitti --config small --out run");
    TrainingDataOptions& data = options_.data;
    app.add_option("--train", data.train,
                   "Folders of labelled scenes, or stores from 'frustum prepare'")
        ->required()
        ->type_name("PATH");
    app.add_option("--weights", data.weights,
                   "Each --train source's part of the samples, as in 3,1; by default its size")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    app.add_option("--train-split", data.train_split,
                   "The scenes to train on, instead of ImageSets/train.txt")
        ->type_name("FILE");
    CLI::Option* val = app.add_option("--val", data.val,
                                      "The folder or store to validate on, instead of --train's")
                           ->type_name("PATH");
    CLI::Option* val_split =
        app.add_option("--val-split", data.val_split,
                       "The scenes to validate on, instead of ImageSets/val.txt")
            ->type_name("FILE");
    app.add_flag_callback(
           "--no-val", [&] { data.validate = false; }, "Do not validate")
        ->excludes(val)
        ->excludes(val_split);
    app.add_option("--out", options_.out, "The folder for the models, the config and the metrics")
        ->required()
        ->type_name("RUN");
    app.add_option("--config", config_,
                   fmt::format("A TOML file, or a preset: {}", fmt::join(PresetNames(), ", ")))
        ->capture_default_str()
        ->type_name("PRESET|FILE");
    app.add_option("--set", assignments_, "Override a value of the config, as in model.dropout=0")
        ->type_name("KEY=VALUE");
    for (const std::string name : {"steps", "batch", "seed"}) {
      app.add_option_function<std::string>(
             "--" + name,
             [this, name](const std::string& value) {
               shortcuts_.push_back(fmt::format("train.{}={}", name, value));
             },
             fmt::format("The same as --set train.{}=N", name))
          ->type_name("N");
    }
    app.add_option("--init", options_.init,
                   "Start from this model, run or bundled model (kitti, sim), or from a state dict "
                   "of the segmenter")
        ->type_name("NAME|PATH");
    AddClassesFlag(app, data.classes,
                   "The classes to learn; by default a store's, or Car,Pedestrian,Cyclist");
    app.add_option("--near-clip", data.near_clip,
                   "Leave out nearer points, in metres; by default a store's, or 1.7");
    AddDeviceFlags(app, device_options_);
    AddDatasetFlags(app, data.dataset);
  }

  ExitStatus Run(int threads, Reporter& reporter) override {
    assignments_.insert(assignments_.end(), shortcuts_.begin(), shortcuts_.end());
    options_.config = LoadConfig(config_, assignments_);
    options_.device = ChooseDevice(device_options_, reporter);
    options_.threads = threads;
    if (options_.init) {
      options_.init = FindModel(*options_.init);
      if (const std::string terms = ModelTerms(*options_.init); !terms.empty())
        reporter.Note(terms);
    }
    if (!options_.device.cuda_index && config_ == "default" && assignments_.empty()) {
      reporter.Warn(
          "the default config is meant for a GPU; on a CPU, --config small takes minutes");
    }
    const TrainSummary summary = TrainFrustumNet(options_, reporter);
    PrintResult(
        fmt::format("Wrote {}: step {}, {}\n", FindModel(options_.out).string(), summary.best_step,
                    summary.best ? summary.best->text : fmt::format("loss {:.3f}", summary.loss)));
    return DoneUnless(summary.skipped);
  }

 private:
  FrustumTrainingOptions options_;
  std::string config_ = "default";
  std::vector<std::string> assignments_;
  std::vector<std::string> shortcuts_;
  DeviceOptions device_options_;
};

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) {
  return frustum::RunProgram("train_frustum", {{"", std::make_shared<frustum::TrainCommand>()}},
                             argc, argv);
}
