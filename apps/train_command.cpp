#include "train_command.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/environment.hpp"
#include "io/bundled_models.hpp"
#include "train/models/device.hpp"
#include "train/runtime/launcher.hpp"
#include "train/runtime/stop_signals.hpp"
#include "train/training/run_folder.hpp"

namespace frustum {

void TrainCommand::DeclareRun(CLI::App& app, const std::vector<std::string>& presets) {
  app.add_option("--out", out_, "The folder for the models, the checkpoints and the metrics")
      ->required()
      ->type_name("RUN");
  app.add_option(
         "--config", config_,
         fmt::format("A TOML file, or a preset: {}. Without it default, or a resumed run's own",
                     fmt::join(presets, ", ")))
      ->type_name("PRESET|FILE");
  app.add_option("--set", assignments_,
                 "Override a value of the config, as in train.learning_rate=1e-3")
      ->type_name("KEY=VALUE");
  for (const std::string name :
       {"steps", "batch", "seed", "checkpoint-every", "checkpoint-minutes"}) {
    std::string key = "train." + name;
    std::ranges::replace(key, '-', '_');
    app.add_option_function<std::string>(
           "--" + name,
           [this, key](const std::string& value) {
             shortcuts_.push_back(fmt::format("{}={}", key, value));
           },
           fmt::format("The same as --set {}=N", key))
        ->type_name("N");
  }
  AddDeviceFlags(app, device_options_);
  AddGraphsFlag(app, device_options_);
  const std::string group = "RECOVERY";
  app.add_flag("--resume", resume_, "Go on from the run's checkpoint, or start if it has none")
      ->group(group);
  app.add_flag("--new-data", new_data_, "Resume on other data than the checkpoint's")
      ->needs("--resume")
      ->group(group);
  app.add_option("--restarts", supervisor_.restarts,
                 "How often to restart after a crash or a device error; 0 trains in this process")
      ->capture_default_str()
      ->group(group);
  app.add_option("--stall-timeout", supervisor_.stall_seconds,
                 "A step that takes longer than this counts as a crash; 0 for never")
      ->capture_default_str()
      ->type_name("SECONDS")
      ->group(group);
}

std::optional<SupervisorOptions> TrainCommand::Supervision() const {
  SupervisorOptions options = supervisor_;
  options.Check();
  if (options.restarts == 0) return std::nullopt;
  options.log = RunFolder::FailuresPath(out_);
  // A rank cannot join its job a second time, so its supervisor only reports, and ends the job.
  if (IsLaunched()) options.restarts = 0;
  return options;
}

TrainCommand::Setup TrainCommand::Settle(const Launch& launch, Reporter& reporter) const {
  const Attempt& attempt = launch.attempt;
  Setup setup{.out = out_,
              .config = config_.value_or(DefaultConfig()),
              .assignments = assignments_,
              .threads = launch.threads,
              .control = {.resume = resume_ || attempt.resumes,
                          .new_data = new_data_,
                          .ranks = &launch.ranks,
                          .stops_on_signals = true,
                          .drill = {Environment("FRUSTUM_FAULT"), attempt.restarts > 0},
                          .probe = attempt.probe,
                          .on_fault = [&launch] { ExitWithError(launch.ranks); }}};
  setup.assignments.insert(setup.assignments.end(), shortcuts_.begin(), shortcuts_.end());
  RefuseRepeatedKeys(setup.assignments);
  setup.continues = setup.control.resume && CheckpointFiles(out_).Exist();
  // A restart does without the config's file, which may have changed since the run began.
  if (setup.continues && (!config_ || !resume_)) {
    setup.config.reset();
    setup.control.config_changes = setup.assignments;
  }
  DeviceOptions device = device_options_;
  if (attempt.probe && attempt.probe->is_plain) device = {"cpu", "fp32", /*fused=*/false};
  device.graphs = device.graphs && attempt.graphs;
  device.local_rank = launch.ranks.Local().index;
  setup.device = ChooseDevice(device, reporter);
  if (DefaultNeedsGpu() && !setup.device.cuda_index && setup.config == "default" &&
      setup.assignments.empty()) {
    reporter.Warn("the default config is meant for a GPU; on a CPU, --config small takes minutes");
  }
  return setup;
}

ExitStatus TrainCommand::Run(const Launch& launch, Reporter& reporter) {
  const TrainSummary summary = Train(Settle(launch, reporter), reporter);
  const bool reports = launch.ranks.IsFirst() && !launch.attempt.probe;
  if (summary.stop_signal != 0) {
    if (reports) {
      PrintResult(
          fmt::format("Stopped and saved at step {}: go on with --resume\n", summary.steps));
    }
    return static_cast<ExitStatus>(StoppedStatus(summary.stop_signal));
  }
  if (!reports) return ExitStatus::kDone;
  PrintResult(
      fmt::format("Wrote {}: step {}, {}\n", FindModel(out_).string(), summary.best_step,
                  summary.best ? summary.best->text : fmt::format("loss {:.3f}", summary.loss)));
  PrintResult(summary.comparison);
  return DoneUnless(summary.skipped);
}

}  // namespace frustum
