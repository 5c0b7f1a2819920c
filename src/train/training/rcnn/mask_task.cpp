#include "train/training/rcnn/mask_task.hpp"

#include <tbb/parallel_for.h>

#include "eval/coco_evaluation.hpp"
#include "train/runtime/heartbeat.hpp"

namespace frustum {
namespace {

constexpr std::size_t kSlots = 4;
constexpr std::uint64_t kAugmentPurpose = 3;

}  // namespace

MaskTask::MaskTask(const MaskRcnn& net, const ImageData& data, const MaskConfig& config,
                   const TaskShare& share)
    : net_(net),
      data_(data),
      config_(config),
      share_(share),
      own_samples_(share.SamplesOf(config.train.batch, 1)),
      order_(data.train.Size(), {.batch_size = config.train.batch,
                                 .seed = static_cast<std::uint64_t>(config.train.seed)}),
      slots_(kSlots),
      prefetcher_(
          {.steps = static_cast<std::size_t>(std::max(config.train.steps - share.first_step, 0)),
           .slots = kSlots,
           .threads = share.LoaderThreads(net.GetWeights().Place())},
          [this](std::size_t step) { return Plan(share_.first_step + step); }) {}

Prefetcher::Fill MaskTask::Plan(std::size_t step) {
  const std::vector<std::size_t> all = order_.ObjectsOf(step);
  const int first = share_.rank.First(config_.train.batch);
  return [this, first_sample = step * all.size() + first,
          indices = std::vector(all.begin() + first, all.begin() + first + own_samples_)](
             std::size_t slot) {
    std::vector<ImageSample> samples(indices.size());
    // Isolated, or this thread might take up a later step, and wait there for its own slot.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(std::size_t{0}, indices.size(),
                        [&](std::size_t i) { samples[i] = Draw(indices[i], first_sample + i); });
    });
    slots_[slot] = {indices, std::move(samples)};
  };
}

ImageSample MaskTask::Draw(std::size_t index, std::size_t sample) const {
  Random random({static_cast<std::uint64_t>(config_.train.seed), kAugmentPurpose, sample});
  const double scale = 1 - config_.shrink * random.Uniform();
  const auto [image, objects] = data_.train.Read(index);
  return MakeImageSample(image, objects, static_cast<int>(scale * config_.model.min_size),
                         static_cast<int>(scale * config_.model.max_size),
                         random.Chance(config_.mirror));
}

bool MaskTask::LoadBatch() {
  slot_ = prefetcher_.Next();
  return false;
}

PartialLoss MaskTask::PartLoss(Part part) {
  const int size = part.Size(own_samples_);
  return {net_.Loss(std::span(slots_[slot_].samples).subspan(part.First(own_samples_), size),
                    config_.sampling),
          static_cast<double>(size) / config_.train.batch};
}

std::string MaskTask::Samples(Part part) const {
  std::string lines;
  for (const std::size_t index : std::span(slots_[slot_].indices)
                                     .subspan(part.First(own_samples_), part.Size(own_samples_))) {
    (lines += data_.train.Id(index)) += '\n';
  }
  return lines;
}

std::optional<Validation> MaskTask::Validate() const {
  if (data_.val.Size() == 0) return std::nullopt;
  const bool with_masks = net_.Spec().has_masks && data_.val.HasMasks();
  CocoEvaluation evaluation(data_.categories, with_masks);
  for (std::size_t i = 0; i < data_.val.Size(); ++i) {
    const auto [image, truths] = data_.val.Read(i);
    evaluation.Add(truths, net_.Find(image, with_masks));
    Heartbeat::Beat();
  }
  Validation validation;
  for (const auto& [shape, mean, classes] : evaluation.Tables()) {
    validation.score = mean.ap.value_or(0);
    validation.text +=
        fmt::format("{}{} AP {:.1f} (AP50 {:.1f})", validation.text.empty() ? "" : ", ", shape,
                    validation.score, mean.ap50.value_or(0));
    for (const auto& [name, figure] : kCocoFigures) {
      if (const std::optional<double>& value = mean.*figure) {
        validation.metrics.emplace_back(fmt::format("val/{}_{}", shape, name), *value);
      }
    }
    for (std::size_t k = 0; k < classes.size(); ++k) {
      if (const std::optional<double>& value = classes[k].ap50) {
        validation.metrics.emplace_back(
            fmt::format("val/{}/{}_ap50", data_.categories[k].name, shape), *value);
      }
    }
  }
  return validation;
}

}  // namespace frustum
