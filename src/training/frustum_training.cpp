#include "training/frustum_training.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "io/files.hpp"
#include "models/net_segmenter.hpp"
#include "training/batch_feeder.hpp"
#include "training/frustum_validation.hpp"
#include "training/trainer.hpp"

namespace frustum {
namespace {

// On a CPU, drawing a batch costs far less than training on it, and LibTorch has the cores.
int LoaderThreads(const FrustumTrainingOptions& options) {
  return std::clamp(options.device.cuda_index ? options.threads - 1 : options.threads / 8, 1, 16);
}

class FrustumTask : public TrainingTask {
 public:
  FrustumTask(std::shared_ptr<const FrustumNet> net, const TrainingData& data,
              const FrustumTrainingOptions& options)
      : net_(std::move(net)),
        val_(data.val),
        mask_points_(options.config.mask_points),
        feeder_(data.train,
                {.batch_size = options.config.train.batch,
                 .points = options.config.points,
                 .seed = static_cast<std::uint64_t>(options.config.train.seed),
                 .augment = options.config.augment,
                 .margin = options.config.model.margin},
                options.config.train.steps, net_->GetWeights().Place(), LoaderThreads(options)) {}

  const Weights& GetWeights() const override { return net_->GetWeights(); }

  bool LoadBatch() override {
    batch_ = feeder_.Next();
    return true;
  }

  std::vector<LossTerm> NextLoss() override { return TrainingLoss(*net_, batch_, mask_points_); }

  std::optional<Validation> Validate() const override {
    if (val_.Size() == 0) return std::nullopt;
    return ValidateFrustums(*MakeSegmenter(net_), val_);
  }

  void Save(const std::filesystem::path& path, int step) const override { net_->Save(path, step); }

 private:
  std::shared_ptr<const FrustumNet> net_;
  const ObjectSet& val_;
  int mask_points_;
  BatchFeeder feeder_;
  FrustumBatch batch_;
};

// Makes the options agree with the model that is to be trained further.
void Adopt(const ModelSpec& parent, FrustumTrainingOptions& options, Reporter& reporter) {
  for (const std::string& name : options.data.classes) {
    RequireOption(
        FindClass(parent.classes, name).has_value(), "--classes", options.data.classes,
        fmt::format("among those of the --init model: {}", fmt::join(parent.classes, ", ")));
  }
  if (options.data.classes.empty()) options.data.classes = parent.classes;
  if (!options.data.near_clip) options.data.near_clip = parent.near_clip;
  if (options.config.model != parent.architecture) {
    reporter.Note("Using the architecture of the --init model instead of the config's");
  }
  options.config.model = parent.architecture;
}

ModelSpec Specify(const Architecture& architecture, const std::optional<ModelSpec>& parent,
                  TrainingData& data) {
  ModelSpec spec =
      parent.value_or(ModelSpec{.architecture = architecture, .classes = data.train.Classes()});
  data.train.KeepClasses(spec.classes);
  data.val.KeepClasses(spec.classes);
  if (!parent) {
    for (const Eigen::Vector3d& size : data.train.MeanSizes()) {
      spec.size_templates.push_back({size[0], size[1], size[2]});
    }
  }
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

}  // namespace

TrainSummary TrainFrustumNet(FrustumTrainingOptions options, Reporter& reporter) {
  const TensorFile initial = options.init ? ReadSafetensors(*options.init) : TensorFile();
  std::optional<ModelSpec> parent;
  if (options.init && DescribesModel(initial.metadata)) {
    Adopt(parent.emplace(ParseModelSpec(initial.metadata, *options.init)), options, reporter);
  }
  const FrustumConfig& config = options.config;
  config.Check();

  RunFolder folder(options.out);
  TrainingData data = LoadTrainingData(options.data, folder.Root(), reporter);
  const auto net = std::make_shared<FrustumNet>(Specify(config.model, parent, data), options.device,
                                                config.train.seed);
  if (options.init) net->Import(initial, *options.init);
  WriteFile(folder.ConfigPath(), FormatConfig(config));

  reporter.Note("Training objects: " + DescribeObjects(data.train));
  reporter.Note(data.val.Size() > 0 ? "Validation objects: " + DescribeObjects(data.val)
                                    : "No validation, so the best model is the last");
  reporter.Note(fmt::format("{} parameters on {}, {} steps of {} frustums",
                            net->GetWeights().ParameterCount(), options.device.Name(),
                            config.train.steps, config.train.batch));

  SetTorchThreads(options.device.cuda_index ? 1 : options.threads);
  FrustumTask task(net, data, options);
  TrainSummary summary = Train(task, config.train, folder, reporter);
  summary.skipped = data.skipped;
  return summary;
}

}  // namespace frustum
