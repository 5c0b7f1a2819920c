#include "train/training/rcnn/mask_training.hpp"

#include "train/training/rcnn/mask_task.hpp"
#include "train/training/training_run.hpp"

namespace frustum {
namespace {

// Makes the settings fit the weights that the run starts from.
void Adopt(const StateDict& dict, MaskSettings& settings) {
  const MaskSettings& given = dict.spec.settings;
  settings.backbone = given.backbone;
  if (dict.is_only_backbone) return;
  settings.variant = given.variant;
  if (settings.norm_epsilon == kNormEpsilon) settings.norm_epsilon = given.norm_epsilon;
  if (!dict.is_ours) return;
  settings.anchor_sizes = given.anchor_sizes;
  settings.anchor_ratios = given.anchor_ratios;
}

// Returns what the run starts from. Of a checkpoint, that has no tensors.
StateDict Settle(MaskTrainingOptions& options, const Checkpoint* checkpoint, Reporter& reporter) {
  MaskConfig& config = options.config;
  StateDict start;
  if (checkpoint != nullptr) {
    start = {.spec = ParseMaskSpec(checkpoint->identity.model, checkpoint->origin),
             .is_ours = true};
  } else if (options.init) {
    start = ReadStateDict(*options.init);
  } else {
    reporter.Warn(
        fmt::format("training from random weights, which takes far more data and time "
                    "than --init timm/{}.a1_in1k",
                    config.model.backbone));
  }
  if (checkpoint != nullptr && options.control.config_changes) {
    config = ParseMaskConfig(checkpoint->identity.config, checkpoint->origin,
                             *options.control.config_changes);
  } else if (options.init) {
    Adopt(start, config.model);
  } else {
    config.model.frozen_norm = false;
    config.model.trainable_stages = 5;
  }
  if (checkpoint != nullptr) checkpoint->CheckConfig(FormatConfig(config), reporter);
  config.Check();
  return start;
}

}  // namespace

TrainSummary TrainMaskRcnn(MaskTrainingOptions options, Reporter& reporter) {
  TrainingRun run(options.out, options.control, reporter);
  StateDict start = Settle(options, run.Resumed(), run.Once());
  const MaskConfig& config = options.config;
  const ImageData data = LoadImageData(options.data, run.Once());
  if (run.Resumed() != nullptr && data.categories != start.spec.categories) {
    throw Error(run.Resumed()->origin.string() +
                " has other classes than the data: start a run with --init");
  }
  MaskRcnn net({config.model, data.categories, data.train.HasMasks(), start.spec.steps_trained},
               options.device, config.train.seed);
  if (!start.tensors.empty()) net.Import(std::move(start));
  run.Once().Note(fmt::format("{} {}, on {} objects of {} classes, {}", config.model.backbone,
                              config.model.variant, data.train.ObjectCount(),
                              data.categories.size(),
                              data.train.HasMasks() ? "with masks" : "with boxes only"));
  if (data.val.Size() == 0) run.Once().Note("No validation, so the best model is the last");

  SetTorchThreads(options.threads);
  MaskTask task(net, data, config,
                {options.control.ranks->Global(), run.FirstStep(), options.threads});
  TrainSummary summary =
      run.Train(task, config.train,
                {DescribeMaskModel(net.Spec()), FormatConfig(config),
                 fmt::format("{:08x}-{:08x}", data.train.Fingerprint(), data.val.Fingerprint())});
  summary.skipped = data.skipped;
  return summary;
}

}  // namespace frustum
