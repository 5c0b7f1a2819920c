#include "train/models/rcnn/proposer.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/meshgrid.h>
#include <ATen/ops/smooth_l1_loss.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>

#include "train/models/rcnn/backbone.hpp"
#include "train/models/rcnn/box_ops.hpp"

namespace frustum {
namespace {

constexpr BoxCoder kCoder;
constexpr double kDeviation = 0.01;
constexpr double kPositiveIou = 0.7;
constexpr double kNegativeIou = 0.3;
constexpr double kNmsIou = 0.7;
constexpr double kLeastProposalSide = 1e-3;

at::Tensor CellAnchors(const MaskSettings& settings) {
  const at::Tensor sizes =
      at::tensor(settings.anchor_sizes).to(at::kFloat).view({kPyramidLevels, 1, -1});
  const at::Tensor heights = at::tensor(settings.anchor_ratios).to(at::kFloat).sqrt().unsqueeze(1);
  const at::Tensor halves =
      (at::stack({heights.reciprocal() * sizes, heights * sizes}, 3).flatten(1, 2) / 2).round();
  return at::cat({-halves, halves}, 2);
}

}  // namespace

RegionProposer::RegionProposer(ConvStore& store, const MaskSettings& settings)
    : anchors_per_cell_(settings.AnchorsPerCell()),
      cell_anchors_(CellAnchors(settings).to(store.GetWeights().Place())),
      logits_(
          store.Add("rpn.head.cls_logits", {kFeatureWidth, anchors_per_cell_, 1, 1, kDeviation})),
      offsets_(store.Add("rpn.head.bbox_pred",
                         {kFeatureWidth, 4 * anchors_per_cell_, 1, 1, kDeviation})) {
  for (int k = 0; k < (settings.IsV2() ? 2 : 1); ++k) {
    hidden_.push_back(store.AddNumbered(fmt::format("rpn.head.conv.{}", k),
                                        {kFeatureWidth, kFeatureWidth, 3, 1, kDeviation},
                                        /*has_norm=*/false));
  }
}

std::vector<at::Tensor> RegionProposer::Anchors(const Pyramid& features,
                                                const ImageBatch& batch) const {
  std::vector<at::Tensor> anchors;
  for (const at::Tensor& level : features.Levels()) {
    // The stride is rounded down, as in torchvision, whose weights have learnt it so.
    const auto places = [&](int axis) {
      return at::arange(level.size(axis), cell_anchors_.options()) *
             (batch.pixels.size(axis) / level.size(axis));
    };
    const std::vector<at::Tensor> grid = at::meshgrid({places(2), places(3)}, "ij");
    const at::Tensor cells = at::stack({grid[1], grid[0], grid[1], grid[0]}, 2).view({-1, 1, 4});
    anchors.push_back((cells + cell_anchors_[std::ssize(anchors)]).view({-1, 4}));
  }
  return anchors;
}

RegionProposer::Outputs RegionProposer::Predict(const at::Tensor& hidden) const {
  const auto run = [&](const Conv* layer) {
    return layer->Forward(hidden, Mode::kInfer).permute({0, 2, 3, 1}).flatten(1).to(at::kFloat);
  };
  return {run(logits_), run(offsets_).unflatten(1, {-1, 4})};
}

std::vector<at::Tensor> RegionProposer::Propose(const Pyramid& features,
                                                const std::vector<at::Tensor>& anchors,
                                                const ImageBatch& batch, std::int64_t count) const {
  const c10::NoGradGuard without_gradients;
  const std::int64_t per_level = std::min(count, anchors[0].size(0));
  std::vector<at::Tensor> level_logits;
  std::vector<at::Tensor> level_boxes;
  for (std::size_t k = 0; k < anchors.size(); ++k) {
    at::Tensor hidden = features.Levels()[k];
    for (const Conv* layer : hidden_) hidden = layer->Forward(hidden, Mode::kInfer).relu_();
    const auto [logits, offsets] = Predict(hidden);
    const std::int64_t taken = std::min(per_level, logits.size(1));
    const auto [best, places] = logits.topk(taken, 1);
    const at::Tensor boxes =
        kCoder.Decode(offsets.take_along_dim(places.unsqueeze(2), 1),
                      anchors[k].unsqueeze(0).take_along_dim(places.unsqueeze(2), 1));
    // With boxes of no size, which are dropped below.
    level_logits.push_back(at::constant_pad_nd(best, {0, per_level - taken}));
    level_boxes.push_back(at::constant_pad_nd(boxes, {0, 0, 0, per_level - taken}));
  }
  const at::Tensor logits = at::stack(level_logits, 1);
  const at::Tensor boxes = at::stack(level_boxes, 1);
  std::vector<at::Tensor> proposals;
  for (std::int64_t i = 0; i < logits.size(0); ++i) {
    const ScaledImage& image = batch.samples[i].image;
    const at::Tensor clipped = ClipBoxes(boxes[i], image.width, image.height);
    const at::Tensor kept =
        SuppressBoxes(clipped, (BoxSizes(clipped) >= kLeastProposalSide).all(2), kNmsIou)
            .flatten()
            .nonzero()
            .squeeze(1);
    const at::Tensor order =
        logits[i].flatten().index_select(0, kept).argsort(/*stable=*/true, 0, /*descending=*/true);
    proposals.push_back(
        clipped.flatten(0, 1).index_select(0, kept.index_select(0, order.slice(0, 0, count))));
  }
  return proposals;
}

std::vector<LossTerm> RegionProposer::Loss(const Pyramid& features,
                                           const std::vector<at::Tensor>& anchors,
                                           const ImageBatch& batch, std::int64_t count) const {
  const at::Tensor all = at::cat(anchors);
  // Every image's positives, and then every image's negatives.
  const std::size_t images = batch.samples.size();
  std::vector<at::Tensor> chosen(2 * images);
  std::vector<at::Tensor> owners(2 * images);
  std::vector<at::Tensor> targets;
  for (std::size_t i = 0; i < images; ++i) {
    const BoxMatches matches = MatchBoxes(batch.boxes[i], all);
    const at::Tensor is_positive = matches.is_best | (matches.ious >= kPositiveIou);
    const auto [positives, negatives] =
        DrawBoxes(is_positive, ~is_positive & (matches.ious < kNegativeIou), count, count / 2);
    chosen[i] = positives;
    chosen[images + i] = negatives;
    for (const std::size_t k : {i, images + i})
      owners[k] = at::full_like(chosen[k], static_cast<std::int64_t>(i));
    targets.push_back(
        kCoder.Encode(batch.boxes[i].index_select(0, matches.truths.index_select(0, positives)),
                      all.index_select(0, positives)));
  }
  const at::Tensor indices = at::cat(chosen);
  auto [hidden, is_inside] = features.Around(indices.div(anchors_per_cell_, "floor"),
                                             at::cat(owners), 2 * std::ssize(hidden_) + 1);
  for (const Conv* layer : hidden_) {
    // Outside the map, the next layer would have met its padding.
    is_inside = is_inside.slice(2, 1, -1).slice(3, 1, -1);
    hidden = layer->Forward(hidden, Mode::kTrain, /*pads=*/false).relu() * is_inside;
  }
  const Outputs outputs = Predict(hidden);
  const at::Tensor own = indices.remainder(anchors_per_cell_).unsqueeze(1);
  const at::Tensor logits = outputs.logits.gather(1, own).squeeze(1);
  const at::Tensor offsets = outputs.offsets.take_along_dim(own.unsqueeze(2), 1).squeeze(1);
  const at::Tensor true_offsets = at::cat(targets);
  const at::Tensor labels =
      (at::arange(indices.size(0), indices.options()) < true_offsets.size(0)).to(at::kFloat);
  return {{"objectness", at::binary_cross_entropy_with_logits(logits, labels)},
          {"rpn_box", at::smooth_l1_loss(offsets.slice(0, 0, true_offsets.size(0)), true_offsets,
                                         at::Reduction::Sum, 1.0 / 9) /
                          indices.size(0)}};
}

}  // namespace frustum
