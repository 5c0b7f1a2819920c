#include "train/models/rcnn/region_loss.hpp"

#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/smooth_l1_loss.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>
#include <tbb/parallel_for.h>

#include "geometry/box_masks.hpp"

namespace frustum {

RegionSample DrawRegions(const std::vector<at::Tensor>& proposals, const ImageBatch& batch,
                         std::int64_t count) {
  constexpr double kRegionIou = 0.5;
  const std::size_t images = proposals.size();
  std::vector<at::Tensor> boxes(2 * images);
  std::vector<at::Tensor> owners(2 * images);
  std::vector<at::Tensor> slots(2 * images);
  std::vector<at::Tensor> objects(images);
  std::vector<at::Tensor> offsets(images);
  for (std::size_t i = 0; i < images; ++i) {
    const at::Tensor candidates = at::cat({proposals[i], batch.boxes[i]});
    const BoxMatches matches = MatchBoxes(batch.boxes[i], candidates);
    const auto [positives, negatives] =
        DrawBoxes(matches.ious >= kRegionIou, matches.ious < kRegionIou, count, count / 4);
    boxes[i] = candidates.index_select(0, positives);
    boxes[images + i] = candidates.index_select(0, negatives);
    objects[i] = matches.truths.index_select(0, positives);
    slots[i] = batch.labels[i].index_select(0, objects[i]);
    slots[images + i] = at::zeros_like(negatives);
    offsets[i] = kRegionCoder.Encode(batch.boxes[i].index_select(0, objects[i]), boxes[i]);
    for (const std::size_t k : {i, images + i})
      owners[k] = at::full_like(slots[k], static_cast<std::int64_t>(i));
  }
  return {{at::cat(boxes), at::cat(owners)}, at::cat(slots), at::cat(objects), at::cat(offsets)};
}

std::vector<LossTerm> BoxHeadLoss(const BoxHead& head, const Pyramid& features,
                                  const RegionSample& sample) {
  const std::int64_t count = sample.slots.size(0);
  if (count == 0) return {{"class", sample.offsets.sum()}, {"box", sample.offsets.sum()}};
  const auto [logits, offsets] = head.Forward(features, sample.regions, Mode::kTrain);
  const at::Tensor own = offsets.take_along_dim(sample.slots.view({-1, 1, 1}), 1).squeeze(1);
  return {{"class", -logits.log_softmax(1).gather(1, sample.slots.unsqueeze(1)).mean()},
          {"box", at::smooth_l1_loss(own.slice(0, 0, sample.offsets.size(0)), sample.offsets,
                                     at::Reduction::Sum, 1.0 / 9) /
                      count}};
}

// The targets are cut on the host, from run lengths, so an image's masks never take up a picture
// each, on the device or anywhere else.
LossTerm MaskHeadLoss(const MaskHead& head, const Pyramid& features, const RegionSample& sample,
                      const ImageBatch& batch) {
  const at::Tensor boxes = sample.regions.boxes.cpu();
  const at::Tensor images = sample.regions.images.cpu();
  const at::Tensor objects = sample.objects.cpu();
  std::vector<std::int64_t> chosen;
  std::vector<const RunMask*> masks;
  for (std::int64_t k = 0; k < objects.size(0); ++k) {
    const ImageSample& owner = batch.samples[images.const_data_ptr<std::int64_t>()[k]];
    if (const auto& mask = owner.objects[objects.const_data_ptr<std::int64_t>()[k]].mask) {
      chosen.push_back(k);
      masks.push_back(&*mask);
    }
  }
  if (chosen.empty()) return {"mask", sample.offsets.new_zeros({})};

  const at::Tensor indices = at::tensor(chosen).to(sample.slots.device());
  const at::Tensor logits = head.Forward(features, sample.regions.Take(indices),
                                         sample.slots.index_select(0, indices), Mode::kTrain);
  constexpr std::size_t kCells = std::size_t{kBoxMaskSide} * kBoxMaskSide;
  const at::Tensor targets = at::empty(logits.sizes());
  tbb::parallel_for(std::size_t{0}, chosen.size(), [&](std::size_t k) {
    const float* box = boxes.const_data_ptr<float>() + 4 * chosen[k];
    CutBoxMask(*masks[k], {box[0], box[1], box[2], box[3]},
               {targets.data_ptr<float>() + k * kCells, kCells});
  });
  return {"mask", at::binary_cross_entropy_with_logits(logits, targets.to(logits.device()))};
}

}  // namespace frustum
