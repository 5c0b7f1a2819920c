#include <fmt/format.h>

#include "io/bundled_models.hpp"
#include "run_flags.hpp"
#include "runtime/environment.hpp"
#include "runtime/stop_signals.hpp"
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
    run_.Declare(app, PresetNames());
    app.add_option("--init", options_.init,
                   "Start from this model, run or bundled model (kitti, sim), or from a state dict "
                   "of the segmenter")
        ->type_name("NAME|PATH");
    AddClassesFlag(app, data.classes,
                   "The classes to learn; by default a store's, or Car,Pedestrian,Cyclist");
    app.add_option("--near-clip", data.near_clip,
                   "Leave out nearer points, in metres; by default a store's, or 1.7");
    app.add_option("--store-memory", data.store_memory,
                   "A store that is larger than this is read from its file as needed")
        ->capture_default_str()
        ->type_name("GIB");
    AddDeviceFlags(app, device_options_);
    AddDatasetFlags(app, data.dataset);
  }

  bool UsesRanks() const override { return true; }
  std::optional<SupervisorOptions> Supervision() const override { return run_.Supervision(); }

  ExitStatus Run(const Launch& launch, Reporter& reporter) override {
    Complete(launch, reporter);
    const TrainSummary summary = TrainFrustumNet(options_, reporter);
    if (options_.probe) return ExitStatus::kDone;
    if (summary.stop_signal != 0) {
      if (launch.ranks.IsFirst()) {
        PrintResult(
            fmt::format("Stopped and saved at step {}: go on with --resume\n", summary.steps));
      }
      return static_cast<ExitStatus>(StoppedStatus(summary.stop_signal));
    }
    if (!launch.ranks.IsFirst()) return ExitStatus::kDone;
    PrintResult(
        fmt::format("Wrote {}: step {}, {}\n", FindModel(options_.out).string(), summary.best_step,
                    summary.best ? summary.best->text : fmt::format("loss {:.3f}", summary.loss)));
    return DoneUnless(summary.skipped);
  }

 private:
  // Fills in the options that no flag is bound to.
  void Complete(const Launch& launch, Reporter& reporter) {
    const Attempt& attempt = launch.attempt;
    const std::vector<std::string> assignments = run_.Assignments();
    options_.out = run_.out;
    options_.resume = run_.resume || attempt.resumes;
    options_.new_data = run_.new_data;
    // A restart needs none of the files that the run began with, which may have changed since.
    const bool continues = options_.resume && CheckpointFiles(run_.out).Exist();
    if (continues && (!run_.config || (attempt.resumes && !run_.resume))) {
      options_.config_changes = assignments;
    } else {
      options_.config = LoadConfig(run_.config.value_or("default"), assignments);
    }
    if (attempt.probe && attempt.probe->is_plain)
      device_options_ = {"cpu", "fp32", /*fused=*/false};
    device_options_.local_rank = launch.ranks.Local().index;
    options_.device = ChooseDevice(device_options_, reporter);
    options_.threads = launch.threads;
    options_.ranks = &launch.ranks;
    options_.stops_on_signals = true;
    options_.drill = FaultDrill(Environment("FRUSTUM_FAULT"), attempt.restarts > 0);
    options_.probe = attempt.probe;
    if (continues) return;
    if (options_.init) {
      options_.init = FindModel(*options_.init);
      if (const std::string terms = ModelTerms(*options_.init); !terms.empty())
        reporter.Note(terms);
    }
    if (!options_.device.cuda_index && run_.config.value_or("default") == "default" &&
        assignments.empty()) {
      reporter.Warn(
          "the default config is meant for a GPU; on a CPU, --config small takes minutes");
    }
  }

  FrustumTrainingOptions options_;
  RunFlags run_;
  DeviceOptions device_options_;
};

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) {
  return frustum::RunProgram("train_frustum", {{"", std::make_shared<frustum::TrainCommand>()}},
                             argc, argv);
}
