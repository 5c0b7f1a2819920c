#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "program.hpp"
#include "train/training/run_control.hpp"
#include "train/training/train_summary.hpp"

namespace frustum {

/// What the programs that train share, whatever their model.
class TrainCommand : public Command {
 public:
  bool UsesRanks() const final { return true; }
  std::optional<SupervisorOptions> Supervision() const final;
  ExitStatus Run(const Launch& launch, Reporter& reporter) final;

 protected:
  /// What the flags and the launch come to.
  struct Setup {
    std::filesystem::path out;
    /// Unset where the config is the checkpoint's.
    std::optional<std::string> config;
    std::vector<std::string> assignments;
    bool continues = false;  ///< From a checkpoint, so that no first weights are needed.
    Device device;
    int threads = 1;
    RunControl control;
  };

  virtual TrainSummary Train(const Setup& setup, Reporter& reporter) = 0;
  virtual std::string DefaultConfig() const { return "default"; }
  /// Whether the default config would take days on a CPU.
  virtual bool DefaultNeedsGpu() const { return true; }

  void DeclareRun(CLI::App& app, const std::vector<std::string>& presets);

  /// For the data options of either model.
  template <typename Data>
  static void DeclareSources(CLI::App& app, Data& data, const std::string& kinds) {
    app.add_option("--train", data.train, kinds)->required()->type_name("PATH");
    app.add_option("--train-split", data.train_split,
                   "The scenes to train on, instead of ImageSets/train.txt")
        ->type_name("FILE");
    app.add_option("--val", data.val, "What to validate on, instead of --train's val split")
        ->type_name("PATH");
    app.add_option("--val-split", data.val_split,
                   "The scenes to validate on, instead of ImageSets/val.txt")
        ->type_name("FILE");
    app.add_flag_callback(
           "--no-val", [&] { data.validate = false; }, "Do not validate")
        ->excludes("--val")
        ->excludes("--val-split");
  }

 private:
  Setup Settle(const Launch& launch, Reporter& reporter) const;

  std::filesystem::path out_;
  std::optional<std::string> config_;
  std::vector<std::string> assignments_;
  std::vector<std::string> shortcuts_;  // Of the flags that are short for a `--set`.
  bool resume_ = false;
  bool new_data_ = false;
  SupervisorOptions supervisor_;
  DeviceOptions device_options_;
};

}  // namespace frustum
