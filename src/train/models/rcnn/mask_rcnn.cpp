#include "train/models/rcnn/mask_rcnn.hpp"

#include <ATen/ops/cat.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <fmt/format.h>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "frustum/error.hpp"
#include "geometry/box_masks.hpp"
#include "train/models/rcnn/region_loss.hpp"

namespace frustum {
namespace {

constexpr double kLeastSide = 0.01;

// How many regions go through a head at once in inference. On a CPU they then stay in the cache.
std::int64_t ChunkOf(const at::Tensor& boxes, std::int64_t on_cpu) {
  return boxes.is_cpu() ? on_cpu : 8 * on_cpu;
}

Regions OfOneImage(const at::Tensor& boxes) {
  return {boxes, boxes.new_zeros({boxes.size(0)}, at::kLong)};
}

bool DependsOnClasses(const std::string& name) {
  return name.starts_with("roi_heads.box_predictor.") ||
         name.find("mask_fcn_logits") != std::string::npos;
}

bool AreSameClasses(std::span<const Category> own, std::span<const Category> other) {
  return std::ranges::equal(own, other, [](const Category& a, const Category& b) {
    return b.name.empty() || SameClass(a.name, b.name);
  });
}

// `fresh`, with the rows of `stored` for the background and for each class that both have.
StoredTensor WithKnownRows(const at::Tensor& fresh, std::span<const Category> own,
                           const StoredTensor& stored, std::span<const Category> other) {
  const at::Tensor rows = fresh.detach().cpu().clone().view({std::ssize(own) + 1, -1});
  const at::Tensor source = RestoreTensor(stored);
  // Import() names what is wrong with it.
  if (!source.defined() || source.numel() != rows.size(1) * (std::ssize(other) + 1)) return stored;
  const at::Tensor known = source.view({-1, rows.size(1)});
  rows[0].copy_(known[0]);
  for (std::int64_t k = 0; k < std::ssize(own); ++k) {
    const auto same = std::ranges::find_if(
        other, [&](const Category& category) { return SameClass(category.name, own[k].name); });
    if (same != other.end()) rows[k + 1].copy_(known[same - other.begin() + 1]);
  }
  return StoreTensor(rows.view(fresh.sizes()));
}

}  // namespace

MaskRcnn::MaskRcnn(MaskSpec spec, const Device& device, std::uint64_t seed)
    : spec_(Checked(std::move(spec))),
      weights_(device, seed),
      store_(weights_),
      backbone_(store_, spec_.settings),
      proposer_(store_, spec_.settings),
      box_head_(store_, spec_.settings, std::ssize(spec_.categories) + 1),
      mask_head_(store_, spec_.settings, std::ssize(spec_.categories) + 1) {}

std::vector<LossTerm> MaskRcnn::Loss(std::span<const ImageSample> samples,
                                     const MaskSampling& sampling) const {
  const ImageBatch batch = LoadImages(samples, spec_.categories.size(), weights_);
  const Pyramid features = Features(batch, Mode::kTrain);
  const std::vector<at::Tensor> anchors = proposer_.Anchors(features, batch);
  const RegionSample sample = DrawRegions(
      proposer_.Propose(features, anchors, batch, sampling.proposals), batch, sampling.regions);
  std::vector<LossTerm> terms = proposer_.Loss(features, anchors, batch, sampling.anchors);
  std::ranges::move(BoxHeadLoss(box_head_, features, sample), std::back_inserter(terms));
  terms.push_back(MaskHeadLoss(mask_head_, features, sample, batch));
  return terms;
}

MaskRcnn::Found MaskRcnn::Classify(const Pyramid& features, const at::Tensor& proposals,
                                   const ScaledImage& image) const {
  std::vector<at::Tensor> logits;
  std::vector<at::Tensor> offsets;
  for (const at::Tensor& some : proposals.split(ChunkOf(proposals, 250))) {
    BoxHead::Outputs outputs = box_head_.Forward(features, OfOneImage(some), Mode::kInfer);
    logits.push_back(std::move(outputs.logits));
    offsets.push_back(std::move(outputs.offsets));
  }
  // A row for each category that has any candidate, with the best candidates first.
  const MaskSettings& settings = spec_.settings;
  const at::Tensor all = at::cat(logits).softmax(1).t();
  const at::Tensor counts = (all > settings.min_score).sum(1);
  const at::Tensor slots = counts.slice(0, 1).nonzero().squeeze(1) + 1;
  const auto [scores, places] =
      all.index_select(0, slots).topk(counts.slice(0, 1).max().item<std::int64_t>(), 1);
  const at::Tensor boxes =
      ClipBoxes(kRegionCoder.Decode(at::cat(offsets).index({places, slots.unsqueeze(1)}),
                                    proposals.index({places})),
                image.width, image.height);
  const at::Tensor is_valid =
      (scores > settings.min_score) & (BoxSizes(boxes) >= kLeastSide).all(2);
  at::Tensor kept = SuppressBoxes(boxes, is_valid, settings.nms).flatten().nonzero().squeeze(1);
  const at::Tensor order =
      scores.flatten().index_select(0, kept).argsort(/*stable=*/true, 0, /*descending=*/true);
  kept = kept.index_select(0, order.slice(0, 0, settings.max_objects));
  const auto take = [&](const at::Tensor& rows) {
    return rows.flatten(0, 1).index_select(0, kept);
  };
  return {OfOneImage(take(boxes)), take(slots.unsqueeze(1).expand_as(scores)), take(scores)};
}

std::vector<ImageObject> MaskRcnn::Find(const Image& image, bool with_masks) const {
  const c10::DeviceGuard on_device(weights_.Place());
  const c10::InferenceMode without_gradients;
  const ImageSample sample{ScaleImage(image, spec_.settings.min_size, spec_.settings.max_size)};
  const ImageBatch batch = LoadImages({&sample, 1}, 0, weights_);
  const Pyramid features = Features(batch, Mode::kInfer);
  if (!features.Levels().back().isfinite().all().item<bool>())
    throw Error("the model's output is not finite");
  const at::Tensor proposals = Propose(features, batch)[0];
  if (proposals.size(0) == 0) return {};
  const auto [regions, slots, scores] = Classify(features, proposals, sample.image);

  const at::Tensor rows =
      at::cat({regions.boxes, slots.unsqueeze(1), scores.unsqueeze(1)}, 1).cpu();
  std::vector<ImageObject> objects(rows.size(0));
  const std::int64_t chunk = ChunkOf(proposals, 25);
  at::Tensor squares;
  for (std::int64_t k = 0; k < rows.size(0); ++k) {
    const float* row = rows.const_data_ptr<float>() + k * rows.size(1);
    const Box2d box = sample.image.ToOriginal({row[0], row[1], row[2], row[3]});
    objects[k] = {
        .category = static_cast<int>(row[4]) - 1, .box = box, .score = row[5], .area = box.Area()};
    if (!with_masks) continue;
    if (k % chunk == 0) {
      squares = mask_head_
                    .Forward(features, OfOneImage(regions.boxes.slice(0, k, k + chunk)),
                             slots.slice(0, k, k + chunk), Mode::kInfer)
                    .sigmoid()
                    .cpu();
    }
    const at::Tensor square = squares[k % chunk];
    objects[k].mask =
        PasteBoxMask({square.const_data_ptr<float>(), static_cast<std::size_t>(square.numel())},
                     box, image.width, image.height);
  }
  return objects;
}

void MaskRcnn::Import(StateDict dict) {
  const auto anchors = dict.tensors.find("rpn.head.cls_logits.bias");
  if (anchors != dict.tensors.end() &&
      anchors->second.shape != std::vector{spec_.settings.AnchorsPerCell()}) {
    throw InputError(dict.origin,
                     fmt::format("is not for {} anchors a cell: give its own with --set "
                                 "model.anchor_sizes=... model.anchor_ratios=...",
                                 spec_.settings.AnchorsPerCell()));
  }
  std::vector<std::string> names = weights_.Names();
  if (dict.is_only_backbone) {
    std::erase_if(names,
                  [](const std::string& name) { return !name.starts_with("backbone.body."); });
  } else if (!AreSameClasses(spec_.categories, dict.spec.categories)) {
    for (auto& [name, stored] : dict.tensors) {
      if (!DependsOnClasses(name) || !weights_.Tensors().contains(name)) continue;
      stored = WithKnownRows(weights_.Tensors().at(name), spec_.categories, stored,
                             dict.spec.categories);
    }
  }
  weights_.Import(dict.tensors, names, dict.origin);
}

void MaskRcnn::Fold() {
  const c10::DeviceGuard on_device(weights_.Place());
  weights_.Freeze("");
  store_.Fold(ActivationType(weights_.GetDevice()));
}

void MaskRcnn::Save(const std::filesystem::path& path, std::int64_t more_steps) const {
  MaskSpec spec = spec_;
  spec.steps_trained += more_steps;
  WriteSafetensors(path, {weights_.Export(), DescribeMaskModel(spec)});
}

}  // namespace frustum
