#pragma once

#include "train/models/tracks/track_model.hpp"
#include "train/training/tracks/labelled_track.hpp"
#include "train/training/train_options.hpp"
#include "train/training/training_task.hpp"

namespace frustum {

/// The track refiner and its tracks, as the training loop sees them.
class TrackTask : public TrainingTask {
 public:
  /// The model and the tracks must outlive it.
  TrackTask(const TrackModel& model, std::span<const LabelledTrack> train,
            std::span<const LabelledTrack> val, const TrainOptions& options,
            const TaskShare& share);

  const Weights& GetWeights() const override { return model_.GetWeights(); }
  bool LoadBatch() override;
  std::vector<LossTerm> NextLoss() override { return PartLoss({}).terms; }
  std::optional<Validation> Validate() const override;
  void Save(const std::filesystem::path& path, int /*step*/) const override { model_.Save(path); }
  int MostParts() const override { return static_cast<int>(batch_.size()); }
  PartialLoss PartLoss(Part part) override;

 private:
  struct Outcome {
    TrackBatch batch;
    TrackTensors outputs;
    std::vector<tracking::Refinement> refinements;
  };

  Outcome Run(std::span<const LabelledTrack> tracks) const;

  const TrackModel& model_;
  std::span<const LabelledTrack> train_;
  std::span<const LabelledTrack> val_;
  TrainOptions options_;
  Part rank_;
  std::size_t step_;
  std::vector<LabelledTrack> batch_;
};

}  // namespace frustum
