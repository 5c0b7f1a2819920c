#include "train/training/tracks/track_task.hpp"

#include <algorithm>

#include <c10/core/GradMode.h>

#include "train/runtime/heartbeat.hpp"
#include "train/training/tracks/track_loss.hpp"
#include "train/training/tracks/track_validation.hpp"

namespace frustum {
namespace {

// Tracks that stay far away or nearly hidden are many, and teach little.
double WorthOf(const LabelledTrack& track) {
  constexpr double kLeastWorth = 0.25;
  constexpr double kWorthOfAView = 0.15;
  return kLeastWorth +
         kWorthOfAView * static_cast<double>(std::ranges::count_if(track.sample.views, IsCounted));
}

}  // namespace

TrackTask::TrackTask(const TrackModel& model, std::span<const LabelledTrack> train,
                     std::span<const LabelledTrack> val, const TrainOptions& options,
                     const TaskShare& share)
    : model_(model),
      train_(train),
      val_(val),
      options_(options),
      rank_(share.rank),
      step_(share.first_step),
      batch_(share.SamplesOf(options.batch, 1)) {}

bool TrackTask::LoadBatch() {
  std::size_t number = step_++ * options_.batch + rank_.First(options_.batch);
  for (LabelledTrack& track : batch_) {
    Random random({static_cast<std::uint64_t>(options_.seed), number++});
    const LabelledTrack* drawn = nullptr;
    while (drawn == nullptr || !random.Chance(WorthOf(*drawn)))
      drawn = &train_[random.Index(train_.size())];
    track = *drawn;
    Augment(random, track);
  }
  return false;
}

TrackTask::Outcome TrackTask::Run(std::span<const LabelledTrack> tracks) const {
  std::vector<TrackInputs> inputs;
  for (const LabelledTrack& track : tracks) inputs.push_back(EncodeTrack(track.sample));
  Outcome outcome{TrackBatch::Of(inputs, GetWeights().Place())};
  outcome.outputs = model_.Forward(outcome.batch);
  const std::vector<TrackOutputs> outputs = outcome.outputs.Split(inputs);
  for (std::size_t k = 0; k < tracks.size(); ++k)
    outcome.refinements.push_back(DecodeTrack(tracks[k].sample, outputs[k]));
  return outcome;
}

PartialLoss TrackTask::PartLoss(Part part) {
  const auto tracks = std::span(batch_).subspan(part.First(MostParts()), part.Size(MostParts()));
  const auto [batch, outputs, refinements] = Run(tracks);
  return {TrackLoss(tracks, refinements, outputs, batch.owners),
          static_cast<double>(tracks.size()) / options_.batch};
}

std::optional<Validation> TrackTask::Validate() const {
  if (val_.empty()) return std::nullopt;
  const c10::NoGradGuard without_gradients;
  std::vector<tracking::Refinement> refinements;
  for (std::size_t first = 0; first < val_.size(); first += batch_.size()) {
    std::ranges::move(
        Run(val_.subspan(first, std::min(batch_.size(), val_.size() - first))).refinements,
        std::back_inserter(refinements));
    Heartbeat::Beat();
  }
  return ValidateTracks(val_, refinements);
}

}  // namespace frustum
