#include "train/training/proposer/proposer_task.hpp"

#include <c10/core/GradMode.h>

#include "train/training/proposer/pillar_loss.hpp"
#include "train/training/proposer/proposer_validation.hpp"

namespace frustum {
namespace {

constexpr std::size_t kScanSlots = 20;

}  // namespace

ProposerTask::ProposerTask(const PillarModel& model, const ScanData& data,
                           const ProposerConfig& config, const TaskShare& share)
    : model_(model),
      data_(data),
      config_(config),
      share_(share),
      own_samples_(share.SamplesOf(config.train.batch, 1)),
      slots_(kScanSlots),
      prefetcher_(
          {.steps = static_cast<std::size_t>(std::max(config.train.steps - share.first_step, 0)),
           .slots = kScanSlots,
           // Simulating a sample takes about half as long as training on it with one core.
           .threads = model.GetWeights().Place().is_cpu()
                          ? (share.threads + 2) / 3
                          : share.LoaderThreads(model.GetWeights().Place())},
          [this](std::size_t step) {
            return [this, step](std::size_t slot) { Fill(share_.first_step + step, slots_[slot]); };
          }) {}

void ProposerTask::Fill(std::size_t step, std::vector<Sample>& samples) const {
  samples.resize(own_samples_);
  std::size_t number = step * config_.train.batch + share_.rank.First(config_.train.batch);
  for (Sample& sample : samples) {
    Random random({static_cast<std::uint64_t>(config_.train.seed), number++});
    LabelledScan scan = data_.Draw(config_.augment.sector, random, sample.id);
    Augment(config_.augment, random, scan);
    sample.pillars = MakePillarSample(scan, data_.classes);
  }
}

bool ProposerTask::LoadBatch() {
  slot_ = prefetcher_.Next();
  return false;
}

std::span<const ProposerTask::Sample> ProposerTask::SamplesOf(Part part) const {
  return std::span(slots_[slot_]).subspan(part.First(own_samples_), part.Size(own_samples_));
}

PartialLoss ProposerTask::PartLoss(Part part) {
  PillarBatch batch;
  for (const Sample& sample : SamplesOf(part)) batch.Append(sample.pillars);
  pyramid_ = MakeCellPyramid(std::move(batch.keys), model_.Spec().widths.size());
  const at::Device place = GetWeights().Place();
  return {PillarLoss(model_.Forward(ToTensor(batch.channels, place), pyramid_),
                     ToTensor(batch.targets, place), static_cast<int>(data_.classes.size()),
                     batch.samples),
          static_cast<double>(batch.samples) / config_.train.batch};
}

std::string ProposerTask::Samples(Part part) const {
  std::string lines;
  for (const Sample& sample : SamplesOf(part)) (lines += sample.id) += '\n';
  return lines;
}

std::optional<Validation> ProposerTask::Validate() const {
  if (data_.val.empty()) return std::nullopt;
  const c10::NoGradGuard without_gradients;
  return ValidateProposer(data_, [&](const Pillars& pillars) -> CellValues {
    const at::Tensor outputs =
        model_
            .Forward(ToTensor(pillars.channels, GetWeights().Place()),
                     MakeCellPyramid(pillars.keys, model_.Spec().widths.size()))
            .cpu();
    return CellValues::Map(outputs.const_data_ptr<float>(), outputs.size(0), outputs.size(1));
  });
}

}  // namespace frustum
