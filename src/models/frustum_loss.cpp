#include "models/frustum_loss.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

#include "geometry/heading_code.hpp"

namespace frustum {
namespace {

constexpr double kResidualWeight = 20;
constexpr double kCornerWeight = 10;

// Over the last dimension.
at::Tensor CrossEntropy(const at::Tensor& logits, const at::Tensor& targets) {
  return -logits.log_softmax(-1).gather(-1, targets.unsqueeze(-1)).mean();
}

// Of the length of each vector along the last dimension.
at::Tensor Huber(const at::Tensor& errors, double delta) {
  const at::Tensor lengths = at::linalg_vector_norm(errors, 2, -1);
  return at::huber_loss(lengths, at::zeros_like(lengths), at::Reduction::None, delta);
}

at::Tensor Heading(const at::Tensor& bins, const at::Tensor& residuals) {
  return (bins + residuals / 2) * kHeadingBinWidth;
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
  const at::Tensor heading = Heading(truth.heading_bins, truth.heading_residuals);
  const auto loss_at = [&](const at::Tensor& true_heading) {
    return Huber(corners - Corners(truth.centers, truth.sizes, true_heading), 1).mean(1);
  };
  return loss_at(heading).minimum(loss_at(heading + kPi)).mean();
}

}  // namespace

std::vector<LossTerm> FrustumLoss(const Prediction& prediction, const FrustumBatch& truth,
                                  const at::Tensor& size_templates) {
  const BoxPrediction& box = prediction.box;
  // Only the residuals of the true bin and the true template are trained.
  const at::Tensor heading_residual =
      box.heading_residuals.gather(1, truth.heading_bins.unsqueeze(1));
  const at::Tensor size_residual =
      box.size_residuals.gather(1, truth.classes.view({-1, 1, 1}).expand({-1, 1, 3})).squeeze(1);
  const at::Tensor templates = size_templates.index_select(0, truth.classes);
  const at::Tensor corners = Corners(box.center, templates * (1 + size_residual),
                                     Heading(truth.heading_bins, heading_residual.squeeze(1)));
  return {
      {"segmentation", CrossEntropy(prediction.logits, truth.labels)},
      {"first_center", Huber(box.first_center - truth.centers, 1).mean()},
      {"center", Huber(box.center - truth.centers, 2).mean()},
      {"heading_bin", CrossEntropy(box.heading_logits, truth.heading_bins)},
      {"heading_residual",
       kResidualWeight * Huber(heading_residual - truth.heading_residuals.unsqueeze(1), 1).mean()},
      {"size_template", CrossEntropy(box.size_logits, truth.classes)},
      {"size_residual",
       kResidualWeight * Huber(size_residual - (truth.sizes / templates - 1), 1).mean()},
      {"corners", kCornerWeight * CornerLoss(corners, truth)},
  };
}

}  // namespace frustum
