#pragma once

#include <memory>

#include "train/samples/training_data.hpp"
#include "train/training/pointnet/batch_feeder.hpp"
#include "train/training/pointnet/frustum_config.hpp"
#include "train/training/training_task.hpp"

namespace frustum {

/// A new model for the classes of `objects`, whose mean sizes are its templates.
ModelSpec SpecFor(const Architecture& architecture, const ObjectSet& objects);

/// Frustum-PointNet and its data, as the training loop sees them.
class FrustumTask : public TrainingTask {
 public:
  /// `data` and `config` must outlive it.
  FrustumTask(std::shared_ptr<const FrustumNet> net, const TrainingData& data,
              const FrustumConfig& config, const TaskShare& share);

  const Weights& GetWeights() const override { return net_->GetWeights(); }
  bool LoadBatch() override;
  std::vector<LossTerm> NextLoss() override { return PartLoss({}).terms; }
  std::optional<Validation> Validate() const override;
  void Save(const std::filesystem::path& path, int step) const override { net_->Save(path, step); }
  int MostParts() const override;
  PartialLoss PartLoss(Part part) override;
  std::string Samples(Part part) const override;

 private:
  std::shared_ptr<const FrustumNet> net_;
  const ObjectSet& val_;
  const FrustumConfig& config_;
  int own_samples_;
  BatchFeeder feeder_;
  FrustumBatch batch_;
};

}  // namespace frustum
