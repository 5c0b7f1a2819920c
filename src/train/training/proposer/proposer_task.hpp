#pragma once

#include "train/models/pillars/pillar_model.hpp"
#include "train/samples/prefetcher.hpp"
#include "train/training/proposer/pillar_batch.hpp"
#include "train/training/proposer/scan_set.hpp"
#include "train/training/training_task.hpp"

namespace frustum {

/// The proposer and its scans, as the training loop sees them.
class ProposerTask : public TrainingTask {
 public:
  /// All three must outlive it.
  ProposerTask(const PillarModel& model, const ScanData& data, const ProposerConfig& config,
               const TaskShare& share);

  const Weights& GetWeights() const override { return model_.GetWeights(); }
  bool LoadBatch() override;
  std::vector<LossTerm> NextLoss() override { return PartLoss({}).terms; }
  std::optional<Validation> Validate() const override;
  void Save(const std::filesystem::path& path, int step) const override { model_.Save(path, step); }
  int MostParts() const override { return own_samples_; }
  PartialLoss PartLoss(Part part) override;
  std::string Samples(Part part) const override;

 private:
  struct Sample {
    std::string id;
    PillarBatch pillars;
  };

  void Fill(std::size_t step, std::vector<Sample>& samples) const;
  std::span<const Sample> SamplesOf(Part part) const;

  const PillarModel& model_;
  const ScanData& data_;
  const ProposerConfig& config_;
  TaskShare share_;
  int own_samples_;
  std::vector<std::vector<Sample>> slots_;
  std::size_t slot_ = 0;
  std::vector<CellLevel> pyramid_;  // Of the latest loss, for its backward pass.
  Prefetcher prefetcher_;           // Last, since its threads use the rest.
};

}  // namespace frustum
