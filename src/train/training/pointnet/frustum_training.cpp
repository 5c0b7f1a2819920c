#include "train/training/pointnet/frustum_training.hpp"

#include "core/classes.hpp"
#include "formats/weights/file_kinds.hpp"
#include "train/models/pointnet/net_segmenter.hpp"
#include "train/models/pointnet/reclass.hpp"
#include "train/training/pointnet/frustum_task.hpp"
#include "train/training/training_run.hpp"

namespace frustum {
namespace {

// Makes the options agree with the model that is to be trained further.
void Adopt(const ModelSpec& parent, FrustumTrainingOptions& options, Reporter& reporter) {
  if (options.data.classes.empty()) options.data.classes = parent.classes;
  if (!options.data.near_clip) options.data.near_clip = parent.near_clip;
  if (options.config.model != parent.architecture) {
    reporter.Note("Using the architecture of the --init model instead of the config's");
  }
  options.config.model = parent.architecture;
}

// `parent`; or, if the data has a class that it lacks, the same for the data's classes.
ModelSpec WithClasses(ModelSpec parent, ModelSpec of_data) {
  bool has_new = false;
  for (std::size_t k = 0; k < of_data.classes.size(); ++k) {
    const std::optional<int> known = FindClass(parent.classes, of_data.classes[k]);
    if (known) of_data.size_templates[k] = parent.size_templates[*known];
    has_new = has_new || !known;
  }
  if (has_new) {
    parent.classes = of_data.classes;
    parent.size_templates = of_data.size_templates;
  }
  return parent;
}

ModelSpec Specify(const Architecture& architecture, const std::optional<ModelSpec>& parent,
                  TrainingData& data) {
  ModelSpec spec = parent ? WithClasses(*parent, SpecFor(architecture, data.train))
                          : SpecFor(architecture, data.train);
  data.train.KeepClasses(spec.classes);
  data.val.KeepClasses(spec.classes);
  const ChannelStatistics statistics = MeasureChannels(data.train);
  spec.input_mean = statistics.mean;
  spec.input_deviation = statistics.deviation;
  spec.near_clip = data.near_clip;
  return spec;
}

std::string DescribeObjects(const ObjectSet& objects) {
  const std::vector<std::size_t> counts = objects.ClassCounts();
  std::vector<std::string> parts(counts.size());
  for (std::size_t k = 0; k < counts.size(); ++k) {
    parts[k] = fmt::format("{} {}", counts[k], objects.Classes()[k]);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

// Makes the options those of a resumed run, and returns the model that the run began with.
ModelSpec Resume(const Checkpoint& checkpoint, FrustumTrainingOptions& options,
                 Reporter& reporter) {
  ModelSpec spec = ParseModelSpec(checkpoint.identity.model, checkpoint.origin);
  if (options.control.config_changes) {
    options.config =
        ParseConfig(checkpoint.identity.config, checkpoint.origin, *options.control.config_changes);
  } else if (options.init) {
    options.config.model = spec.architecture;
  }
  checkpoint.CheckConfig(FormatConfig(options.config), reporter);
  if (options.data.classes.empty()) options.data.classes = spec.classes;
  if (!options.data.near_clip) options.data.near_clip = spec.near_clip;
  return spec;
}

// The network as a run starts, but for the weights of a checkpoint.
std::shared_ptr<FrustumNet> Prepare(FrustumTrainingOptions& options, const Checkpoint* checkpoint,
                                    TrainingData& data, Reporter& reporter) {
  TensorFile initial;
  std::optional<ModelSpec> parent;
  if (checkpoint != nullptr) {
    parent = Resume(*checkpoint, options, reporter);
  } else if (options.init) {
    initial = ReadSafetensors(*options.init);
    RefuseOtherKinds(initial.metadata, kPointNetKind, *options.init);
    if (DescribesModel(initial.metadata)) {
      Adopt(parent.emplace(ParseModelSpec(initial.metadata, *options.init)), options, reporter);
    }
  }
  options.config.Check();
  data = LoadTrainingData(options.data, options.out, reporter);
  auto net = std::make_shared<FrustumNet>(Specify(options.config.model, parent, data),
                                          options.device, options.config.train.seed);
  if (!options.init || checkpoint != nullptr) return net;
  if (parent && parent->classes != net->Spec().classes) {
    Reclass(initial, *parent, net->Spec(), *options.init);
  }
  net->Import(initial, *options.init);
  return net;
}

}  // namespace

TrainSummary TrainFrustumNet(FrustumTrainingOptions options, Reporter& reporter) {
  TrainingRun run(options.out, options.control, reporter);
  TrainingData data;
  const std::shared_ptr<FrustumNet> net = Prepare(options, run.Resumed(), data, run.Once());
  run.Once().Note("Training objects: " + DescribeObjects(data.train));
  run.Once().Note(data.val.Size() > 0 ? "Validation objects: " + DescribeObjects(data.val)
                                      : "No validation, so the best model is the last");

  SetTorchThreads(options.device.cuda_index ? 1 : options.threads);
  // Validation deploys the model anew each time. This says once whether that falls back.
  if (data.val.Size() > 0) MakeSegmenter(net, &run.Once());
  const FrustumConfig& config = options.config;
  FrustumTask task(net, data, config,
                   {options.control.ranks->Global(), run.FirstStep(), options.threads});
  TrainSummary summary =
      run.Train(task, config.train,
                {DescribeModel(net->Spec()), FormatConfig(config),
                 fmt::format("{:08x}-{:08x}", data.train.Fingerprint(), data.val.Fingerprint())});
  summary.skipped = data.skipped;
  return summary;
}

}  // namespace frustum
