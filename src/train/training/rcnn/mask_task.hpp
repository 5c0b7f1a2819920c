#pragma once

#include "train/models/rcnn/mask_rcnn.hpp"
#include "train/samples/batch.hpp"
#include "train/samples/image_data.hpp"
#include "train/samples/prefetcher.hpp"
#include "train/training/rcnn/mask_config.hpp"
#include "train/training/training_task.hpp"

namespace frustum {

/// Mask R-CNN and its data, as the training loop sees them. It validates by mask AP, or by box AP
/// where there are no masks.
class MaskTask : public TrainingTask {
 public:
  /// All three must outlive it.
  MaskTask(const MaskRcnn& net, const ImageData& data, const MaskConfig& config,
           const TaskShare& share);

  const Weights& GetWeights() const override { return net_.GetWeights(); }
  bool LoadBatch() override;
  std::vector<LossTerm> NextLoss() override { return PartLoss({}).terms; }
  std::optional<Validation> Validate() const override;
  void Save(const std::filesystem::path& path, int step) const override { net_.Save(path, step); }
  int MostParts() const override { return own_samples_; }
  PartialLoss PartLoss(Part part) override;
  std::string Samples(Part part) const override;

 private:
  struct Slot {
    std::vector<std::size_t> indices;
    std::vector<ImageSample> samples;
  };

  Prefetcher::Fill Plan(std::size_t step);
  ImageSample Draw(std::size_t index, std::size_t sample) const;

  const MaskRcnn& net_;
  const ImageData& data_;
  const MaskConfig& config_;
  TaskShare share_;
  int own_samples_;
  SampleOrder order_;
  std::vector<Slot> slots_;
  std::size_t slot_ = 0;
  Prefetcher prefetcher_;  // Last, since its threads use the rest.
};

}  // namespace frustum
