#include "train/models/pointnet/point_loss.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/TensorOperators.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>

#include "core/options.hpp"

namespace frustum {
namespace {

constexpr double kLeastWeight = 1e-6;

// Points that tie with the last of the hardest are all kept, so their order does not matter.
at::Tensor AreHard(const at::Tensor& losses, const PointLossOptions& options) {
  const std::int64_t kept = std::min<std::int64_t>(options.hard_min_kept, losses.size(1));
  const at::Tensor least_kept = std::get<0>(losses.topk(kept, 1)).narrow(1, kept - 1, 1);
  return (losses > -std::log(options.hard_threshold)).logical_or(losses >= least_kept);
}

}  // namespace

void PointLossOptions::Check() const {
  const auto is_usable = [](double weight) {
    return weight == 0 || (weight >= kLeastWeight && weight <= 1 / kLeastWeight);
  };
  RequireOption(class_weights.size() == 2 && std::ranges::all_of(class_weights, is_usable) &&
                    class_weights[0] + class_weights[1] > 0,
                "loss.class_weights", class_weights,
                "two numbers up to a million, for the background and the object, not both 0");
  RequireInRange("loss.hard_threshold", hard_threshold, 0, 1);
  RequireInRange("loss.hard_min_kept", hard_min_kept, 1, 1'000'000'000);
}

at::Tensor PointLoss(const at::Tensor& margins, const at::Tensor& labels,
                     const PointLossOptions& options) {
  const at::Tensor targets = (labels == 1).to(at::kFloat);
  const at::Tensor losses =
      at::binary_cross_entropy_with_logits(margins, targets, {}, {}, at::Reduction::None);
  at::Tensor weights = ((labels == 0).to(at::kFloat) * options.class_weights[0])
                           .add_(targets, options.class_weights[1]);
  if (options.hard_threshold < 1) {
    weights *= AreHard(losses.detach().masked_fill(weights == 0, -1), options);
  }
  weights /= weights.sum(1, /*keepdim=*/true).clamp_min(kLeastWeight) * margins.size(0);
  return (losses * weights).sum();
}

}  // namespace frustum
