#include "train/training/pointnet/frustum_task.hpp"

#include "train/models/pointnet/net_segmenter.hpp"
#include "train/training/pointnet/frustum_validation.hpp"

namespace frustum {
namespace {

// Batch norm needs two samples.
int LeastSamples(const FrustumConfig& config) { return config.model.batch_norm ? 2 : 1; }

}  // namespace

ModelSpec SpecFor(const Architecture& architecture, const ObjectSet& objects) {
  ModelSpec spec{.architecture = architecture, .classes = objects.Classes()};
  for (const Eigen::Vector3d& size : objects.MeanSizes()) {
    spec.size_templates.push_back({size[0], size[1], size[2]});
  }
  return spec;
}

FrustumTask::FrustumTask(std::shared_ptr<const FrustumNet> net, const TrainingData& data,
                         const FrustumConfig& config, const TaskShare& share)
    : net_(std::move(net)),
      val_(data.val),
      config_(config),
      own_samples_(share.SamplesOf(config.train.batch, LeastSamples(config))),
      feeder_(data.train,
              {.batch_size = config.train.batch,
               .points = config.points,
               .seed = static_cast<std::uint64_t>(config.train.seed),
               .augment = config.augment,
               .view = {config.model.margin, config.model.neighbourhood},
               .ignore_band = config.ignore_band,
               .part = share.rank},
              config.train.steps, net_->GetWeights().Place(),
              share.LoaderThreads(net_->GetWeights().Place()), share.first_step) {}

bool FrustumTask::LoadBatch() {
  batch_ = feeder_.Next();
  return true;
}

std::optional<Validation> FrustumTask::Validate() const {
  if (val_.Size() == 0) return std::nullopt;
  const std::unique_ptr<SpecSegmenter> segmenter = MakeSegmenter(net_);
  segmenter->AddClasses(net_->Spec().classes);
  return ValidateFrustums(*segmenter, val_);
}

int FrustumTask::MostParts() const { return own_samples_ / LeastSamples(config_); }

PartialLoss FrustumTask::PartLoss(Part part) {
  const int size = part.Size(own_samples_);
  FrustumBatch some;
  for (const auto field : kBatchFields) {
    some.*field = (batch_.*field).narrow(0, part.First(own_samples_), size);
  }
  return {TrainingLoss(*net_, some, config_.mask_points, config_.loss),
          static_cast<double>(size) / config_.train.batch};
}

std::string FrustumTask::Samples(Part part) const {
  std::string lines;
  for (const std::string& id :
       std::span(feeder_.Ids()).subspan(part.First(own_samples_), part.Size(own_samples_))) {
    (lines += id) += '\n';
  }
  return lines;
}

}  // namespace frustum
