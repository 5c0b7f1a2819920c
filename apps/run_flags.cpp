#include "run_flags.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/launcher.hpp"
#include "training/run_folder.hpp"

namespace frustum {

void RunFlags::Declare(CLI::App& app, const std::vector<std::string>& presets) {
  app.add_option("--out", out, "The folder for the models, the checkpoints and the metrics")
      ->required()
      ->type_name("RUN");
  app.add_option(
         "--config", config,
         fmt::format("A TOML file, or a preset: {}. Without it default, or a resumed run's own",
                     fmt::join(presets, ", ")))
      ->type_name("PRESET|FILE");
  app.add_option("--set", assignments_, "Override a value of the config, as in model.dropout=0")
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
  const std::string group = "RECOVERY";
  app.add_flag("--resume", resume, "Go on from the run's checkpoint, or start if it has none")
      ->group(group);
  app.add_flag("--new-data", new_data, "Resume on other data than the checkpoint's")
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

std::vector<std::string> RunFlags::Assignments() const {
  std::vector<std::string> all = assignments_;
  all.insert(all.end(), shortcuts_.begin(), shortcuts_.end());
  return all;
}

std::optional<SupervisorOptions> RunFlags::Supervision() const {
  SupervisorOptions options = supervisor_;
  options.Check();
  if (options.restarts == 0) return std::nullopt;
  options.log = RunFolder::FailuresPath(out);
  // A rank cannot join its job a second time, so its supervisor only reports, and ends the job.
  if (IsLaunched()) options.restarts = 0;
  return options;
}

}  // namespace frustum
