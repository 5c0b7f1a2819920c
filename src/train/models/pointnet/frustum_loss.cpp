#include "train/models/pointnet/frustum_loss.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

#include "train/models/pointnet/point_loss.hpp"

namespace frustum {
namespace {

constexpr double kResidualWeight = 20;
constexpr double kCornerWeight = 10;
constexpr double kFitWeight = 10;
constexpr double kPresenceWeight = 2;

// Over the last dimension.
at::Tensor CrossEntropy(const at::Tensor& logits, const at::Tensor& targets) {
  return -logits.log_softmax(-1).gather(-1, targets.unsqueeze(-1)).squeeze(-1);
}

at::Tensor BinaryEntropy(const at::Tensor& logits, const at::Tensor& targets) {
  return at::binary_cross_entropy_with_logits(logits, targets.to(at::kFloat), {}, {},
                                              at::Reduction::None);
}

// Of one loss for each sample. Undefined weights are all 1.
at::Tensor WeightedMean(const at::Tensor& losses, const at::Tensor& weights) {
  return (weights.defined() ? losses * weights : losses).mean();
}

// Of the length of each vector along the last dimension.
at::Tensor Huber(const at::Tensor& errors, double delta) {
  const at::Tensor lengths = at::linalg_vector_norm(errors, 2, -1);
  return at::huber_loss(lengths, at::zeros_like(lengths), at::Reduction::None, delta);
}

// B x 8 x 3
at::Tensor Corners(const at::Tensor& centers, const at::Tensor& sizes, const at::Tensor& headings) {
  const at::Tensor corner = at::arange(8, centers.options());
  const auto offsets = [&](int side) {  // Bit `side` of the corner's number picks the face.
    return ((corner / (1 << side)).floor().remainder(2) - 0.5) * sizes.narrow(1, side, 1);
  };
  const at::Tensor along = offsets(0);
  const at::Tensor across = offsets(1);
  const at::Tensor cosine = headings.cos().unsqueeze(1);
  const at::Tensor sine = headings.sin().unsqueeze(1);
  return centers.unsqueeze(1) +
         at::stack({along * cosine + across * sine, offsets(2), across * cosine - along * sine}, 2);
}

// A box looks the same turned by pi. The nearer of the two is chosen for the box as a whole.
at::Tensor CornerLoss(const at::Tensor& corners, const FrustumBatch& truth) {
  const at::Tensor heading = DecodeHeadings(truth.heading_bins, truth.heading_residuals);
  const auto loss_at = [&](const at::Tensor& true_heading) {
    return Huber(corners - Corners(truth.centers, truth.sizes, true_heading), 1).mean(1);
  };
  return loss_at(heading).minimum(loss_at(heading + kPi));
}

// Near a good fit, 1 - IoU is about the sum of each face's error as a share of the box's size, plus
// the heading's error in radians. A box looks the same turned by pi.
at::Tensor FitLoss(const BoxTensors& boxes, const BoxTensors& truth, const at::Tensor& true_axes) {
  const at::Tensor shifts = IntoAxes(boxes.centers - truth.centers, true_axes);
  const at::Tensor growths = (boxes.sizes - truth.sizes) / 2;
  const at::Tensor faces = ((shifts + growths).abs() + (shifts - growths).abs()) / truth.sizes;
  const at::Tensor turns = (boxes.headings - truth.headings + kPi / 2).remainder(kPi) - kPi / 2;
  // The logarithm keeps a box that is on the wrong object from outweighing the rest.
  return (faces.sum(1) + turns.abs()).log1p();
}

// B: 1 where the final mask has an IoU above a half with the object's points, as panoptic quality
// demands of a match.
at::Tensor AreMatched(const at::Tensor& margins, const at::Tensor& labels) {
  const at::Tensor mask = (margins.detach() > 0).logical_and(labels != kIgnoreLabel);
  const at::Tensor object = labels == 1;
  return 2 * mask.logical_and(object).sum(1) > mask.logical_or(object).sum(1);
}

// `present` is 0 for a frustum with no object, and undefined unless the model verifies.
void AddRefinerTerms(const Prediction& prediction, const FrustumBatch& batch,
                     const at::Tensor& present, const PointLossOptions& options,
                     std::vector<LossTerm>& terms) {
  const BoxTensors truth{batch.centers, batch.sizes,
                         DecodeHeadings(batch.heading_bins, batch.heading_residuals)};
  const at::Tensor true_axes = truth.Axes();
  at::Tensor fit = batch.centers.new_zeros({});
  for (const Refinement& pass : prediction.refinements) {
    fit = fit + WeightedMean(FitLoss(pass.boxes, truth, true_axes), present);
  }
  const Refinement& last = prediction.refinements.back();
  const BoxTensors boxes = last.boxes.Detached();
  // An IoU up to 0.3 has quality 0, and one from 0.8 has quality 1.
  at::Tensor quality = (2 * SlicedIou(boxes, truth) - 0.6).clamp(0, 1);
  if (present.defined()) quality *= present;
  const at::Tensor is_flipped = (boxes.headings - truth.headings).cos() < 0;
  terms.insert(terms.end(),
               {{"refined_box", kFitWeight * fit},
                {"flip", WeightedMean(BinaryEntropy(last.flip_logits, is_flipped), present)},
                {"quality", BinaryEntropy(last.quality_logits, quality).mean()},
                {"refined_labels", PointLoss(prediction.margins, batch.labels, options)}});
  if (!present.defined()) return;
  const at::Tensor is_matched = AreMatched(prediction.margins, batch.labels);
  terms.insert(
      terms.end(),
      {{"presence", kPresenceWeight * BinaryEntropy(last.presence_logits, is_matched).mean()},
       {"class", WeightedMean(CrossEntropy(last.class_logits, batch.true_classes), present)}});
}

// Errors in metres grow with the object. With these weights a bus does not drown out a cone.
at::Tensor SizeWeights(const at::Tensor& sizes) {
  constexpr double kCarDiagonal = 4.5;
  return (at::linalg_vector_norm(sizes, 2, -1) / kCarDiagonal).clamp(0.4, 3).reciprocal();
}

}  // namespace

LossTerm SegmentationLoss(const at::Tensor& logits, const at::Tensor& labels,
                          const PointLossOptions& options) {
  return {"segmentation", PointLoss(Margins(logits), labels, options)};
}

std::vector<LossTerm> FrustumLoss(const Prediction& prediction, const FrustumBatch& truth,
                                  const at::Tensor& size_templates,
                                  const PointLossOptions& options) {
  const BoxPrediction& box = prediction.box;
  const at::Tensor present =
      prediction.IsVerified() ? (truth.labels == 1).any(1).to(at::kFloat) : at::Tensor();
  at::Tensor by_size = present;
  if (box.has_log_sizes)
    by_size = present.defined() ? SizeWeights(truth.sizes) * present : SizeWeights(truth.sizes);

  // Only the residuals of the true bin and the given class's template are trained.
  const at::Tensor heading_residual =
      box.heading_residuals.gather(1, truth.heading_bins.unsqueeze(1));
  const at::Tensor templates = size_templates.index_select(0, truth.classes);
  const at::Tensor true_shares = truth.sizes / templates;
  const at::Tensor size_error = box.SizeResidualsOf(truth.classes) -
                                (box.has_log_sizes ? true_shares.log() : true_shares - 1);
  const at::Tensor heading_error = heading_residual - truth.heading_residuals.unsqueeze(1);
  const at::Tensor corners =
      Corners(box.center, templates * box.SizeSharesOf(truth.classes),
              DecodeHeadings(truth.heading_bins, heading_residual.squeeze(1)));
  std::vector<LossTerm> terms{
      SegmentationLoss(prediction.logits, truth.labels, options),
      {"first_center", WeightedMean(Huber(box.first_center - truth.centers, 1), by_size)},
      {"center", WeightedMean(Huber(box.center - truth.centers, 2), by_size)},
      {"heading_bin", WeightedMean(CrossEntropy(box.heading_logits, truth.heading_bins), present)},
      {"heading_residual", kResidualWeight * WeightedMean(Huber(heading_error, 1), present)},
      {"size_template", CrossEntropy(box.size_logits, truth.classes).mean()},
      {"size_residual", kResidualWeight * WeightedMean(Huber(size_error, 1), present)},
      {"corners", kCornerWeight * WeightedMean(CornerLoss(corners, truth), by_size)},
  };
  if (!prediction.refinements.empty()) AddRefinerTerms(prediction, truth, present, options, terms);
  return terms;
}

}  // namespace frustum
