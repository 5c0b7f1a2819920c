#include "train/training/proposer/pillar_loss.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/softplus.h>

#include "train/training/proposer/pillar_batch.hpp"

namespace frustum {
namespace {

// About the weight of the pillars on objects in one sample.
constexpr double kUsualWeight = 200;

at::Tensor CrossEntropy(const at::Tensor& logits, const at::Tensor& truth) {
  return at::binary_cross_entropy_with_logits(logits, truth, {}, {}, at::Reduction::None);
}

}  // namespace

std::vector<LossTerm> PillarLoss(const at::Tensor& outputs, const at::Tensor& targets, int classes,
                                 int samples) {
  const double scale = 1 / (kUsualWeight * samples);
  const at::Tensor presence =
      CrossEntropy(outputs.select(1, kOnObject), targets.select(1, kIsOnObject))
          .dot(targets.select(1, kPillarWeight));

  const at::Tensor on_objects = targets.select(1, kIsOnObject).nonzero().squeeze(1);
  const at::Tensor said = outputs.index_select(0, on_objects);
  const at::Tensor truth = targets.index_select(0, on_objects);
  const at::Tensor weights = truth.select(1, kObjectWeight) * scale;
  const at::Tensor axis_weights = truth.select(1, kAxisWeight);
  const at::Tensor gaps = (said.slice(1, 0, kFirstClass) - truth.slice(1, 0, kFirstClass)).abs();
  const auto gap = [&](int first, int end) { return gaps.slice(1, first, end).sum(1); };
  // A bus's centre need not be as exact as a person's.
  const at::Tensor place = gap(kToCenter, kLogSize) * 1.5 * (truth.select(1, kLogSize) / -2).exp();
  const at::Tensor size = gap(kLogSize, kAxis);
  const at::Tensor axis = gap(kAxis, kFront) * axis_weights * 0.7;
  const at::Tensor front = at::softplus(
      -(said.slice(1, kFront, kFirstClass) * truth.slice(1, kFront, kFirstClass)).sum(1));
  const at::Tensor class_loss = -said.slice(1, kFirstClass, kFirstClass + classes)
                                     .log_softmax(1)
                                     .gather(1, truth.narrow(1, kTrueClass, 1).to(at::kLong))
                                     .squeeze(1);
  const at::Tensor quality =
      CrossEntropy(said.select(1, kVoteQuality), (-(place + size + axis)).detach().exp());
  return {{"presence", 3 * scale * presence},
          {"place", place.dot(weights)},
          {"size", size.dot(weights)},
          {"heading", (axis + 0.4 * axis_weights * front).dot(weights)},
          {"class", 0.7 * class_loss.dot(weights)},
          {"quality", 0.3 * quality.dot(weights)}};
}

}  // namespace frustum
