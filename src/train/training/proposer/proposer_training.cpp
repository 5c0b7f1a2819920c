#include "train/training/proposer/proposer_training.hpp"

#include "core/road_classes.hpp"
#include "train/training/proposer/proposer_task.hpp"
#include "train/training/training_run.hpp"

namespace frustum {

TrainSummary TrainProposer(ProposerTrainingOptions options, Reporter& reporter) {
  TrainingRun run(options.out, options.control, reporter);
  ProposerConfig& config = options.config;
  const Checkpoint* checkpoint = run.Resumed();
  PillarSpec spec{config.widths, RoadClasses()};
  std::erase(spec.classes, kAnyClass);
  std::optional<TensorFile> start;
  if (checkpoint != nullptr) {
    spec = ParsePillarSpec(checkpoint->identity.model, checkpoint->origin);
    if (options.control.config_changes) {
      config = ParseProposerConfig(checkpoint->identity.config, checkpoint->origin,
                                   *options.control.config_changes);
    }
  } else if (options.init) {
    start = ReadSafetensors(*options.init);
    spec = ParsePillarSpec(start->metadata, *options.init);
  }
  if (options.init) config.widths = spec.widths;
  if (checkpoint != nullptr) checkpoint->CheckConfig(FormatConfig(config), run.Once());

  const ScanData data = LoadScanData(options.data, spec.classes, options.tuning, run.Once());
  if (checkpoint != nullptr && data.classes != spec.classes)
    throw Error(checkpoint->origin.string() + " has other classes: start a run with --init");
  spec.classes = data.classes;
  PillarModel model(Checked(spec), options.device, config.train.seed);
  if (start && options.init) model.Import(*start, *options.init);
  if (data.val.empty()) run.Once().Note("No validation, so the best model is the last");

  SetTorchThreads(options.threads);
  ProposerTask task(model, data, config,
                    {options.control.ranks->Global(), run.FirstStep(), options.threads});
  TrainSummary summary = run.Train(
      task, config.train, {DescribeProposer(spec), FormatConfig(config), data.Fingerprint()});
  summary.skipped = data.skipped;
  return summary;
}

}  // namespace frustum
