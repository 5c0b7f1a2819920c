#include "train/models/pointnet/plain_segmenter.hpp"

#include <cmath>

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones_like.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "train/models/pointnet/ragged.hpp"

namespace frustum {
namespace {

// B frustums on a network's device, as one ragged batch.
struct FrustumInputs {
  RaggedBatch batch;
  at::Tensor classes;  // B
  at::Tensor medians;  // B x 3
  at::Tensor sides;    // B x kSidesWidth
};

// What the networks need to know of a frustum beside its points.
struct FrustumRow {
  float class_index = 0;
  std::array<float, 3> median{};
  FrustumSides sides;
};

// From a row for each tile to one for each set.
at::Tensor Reduce(const PointSets& sets, const at::Tensor& rows, std::int64_t count,
                  const char* how) {
  return rows.new_zeros({count, rows.size(1)})
      .scatter_reduce_(0, sets.owners.unsqueeze(1).expand_as(rows), rows, how,
                       /*include_self=*/false);
}

// The box networks' stage, on the points that the segmenter chose.
BoxPrediction FitMasks(const FrustumNet& net, const FrustumInputs& inputs,
                       const at::Tensor& margins) {
  const PointSets& points = inputs.batch.sets;
  const std::int64_t count = inputs.classes.size(0);
  const at::Tensor best =
      points.Spread(Reduce(points, margins.amax(1, /*keepdim=*/true), count, "amax")).squeeze(2);
  const at::Tensor mask = IsInMask(margins, best).logical_or_(margins == best);
  mask.logical_and_(points.mask);

  const at::Tensor positions = points.tiles.narrow(2, kX, 3);
  const at::Tensor weights = mask.to(at::kFloat).unsqueeze(1);
  const at::Tensor sums =
      Reduce(points, at::cat({weights.bmm(positions).squeeze(1), weights.sum(2)}, 1), count, "sum");
  return net.FitBoxes({positions, points.owners, mask}, sums.narrow(1, 0, 3) / sums.narrow(1, 3, 1),
                      inputs.classes, Mode::kInfer);
}

FrustumInputs LoadInputs(const FrustumNet& net, std::span<const Frustum> frustums) {
  const at::Device place = net.GetWeights().Place();
  at::Tensor rows = at::empty({std::ssize(frustums), sizeof(FrustumRow) / sizeof(float)},
                              at::TensorOptions(at::kFloat).pinned_memory(place.is_cuda()));
  auto* row = static_cast<FrustumRow*>(rows.data_ptr());
  std::vector<float> scratch;
  for (const Frustum& frustum : frustums) {
    *row++ = {static_cast<float>(frustum.class_index), MedianPoint(frustum, scratch),
              frustum.sides};
  }
  rows = rows.to(place, at::kFloat, /*non_blocking=*/true);
  return {PackSets(frustums, place, /*has_common_size=*/frustums.size() > 1 || place.is_cuda()),
          rows.select(1, 0).to(at::kLong), rows.narrow(1, 1, 3), rows.narrow(1, 4, kSidesWidth)};
}

// B x 3: the last values of a FrustumBox.
at::Tensor Verdicts(const Prediction& prediction) {
  if (!prediction.IsVerified())
    return prediction.box.center.new_zeros(prediction.box.center.sizes());
  const Refinement& last = prediction.refinements.back();
  const auto [shares, best] = last.class_logits.softmax(1).max(1, /*keepdim=*/true);
  return at::cat({last.presence_logits.sigmoid().unsqueeze(1), best.to(at::kFloat), shares}, 1);
}

// Calls `run(first, count)` for each batch.
void ForEachBatch(const FrustumNet& net, std::size_t count,
                  const std::function<void(std::size_t, std::size_t)>& run) {
  if (!net.GetWeights().Place().is_cpu()) {
    run(0, count);
  } else if (at::get_num_threads() > 1) {  // Each operation has the cores.
    for (std::size_t k = 0; k < count; ++k) run(k, 1);
  } else {
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(std::size_t{0}, count, [&](std::size_t k) {
        at::init_num_threads();  // Applies the process's count to this thread.
        run(k, 1);
      });
    });
  }
}

}  // namespace

void PlainSegmenter::RunBatch(std::span<const Frustum> frustums,
                              std::span<FrustumEstimate> estimates,
                              std::span<FrustumBox> boxes) const {
  const c10::DeviceGuard on_device(net_->GetWeights().Place());
  const c10::InferenceMode without_gradients;
  const FrustumInputs inputs = LoadInputs(*net_, frustums);
  const PointSets& points = inputs.batch.sets;
  Prediction prediction{
      net_->Segment(points, inputs.medians, inputs.classes, Mode::kInfer, inputs.sides)};
  prediction.margins = Margins(prediction.logits);
  prediction.box = FitMasks(*net_, inputs, prediction.margins);
  net_->Refine(points, inputs.classes, inputs.sides, Mode::kInfer, prediction);

  const bool is_refined = !prediction.refinements.empty();
  const BoxTensors last = is_refined ? prediction.refinements.back().Oriented()
                                     : net_->Decode(prediction.box, inputs.classes);
  const at::Tensor qualities = is_refined ? prediction.refinements.back().quality_logits.sigmoid()
                                          : at::ones_like(last.headings);
  const at::Tensor rows = at::cat({last.centers, last.sizes, last.headings.unsqueeze(1),
                                   qualities.unsqueeze(1), Verdicts(prediction)},
                                  1);
  Unpack(at::cat({rows.flatten(), prediction.margins.sigmoid().flatten()}), inputs.batch, estimates,
         boxes);
}

void PlainSegmenter::Run(std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates,
                         std::span<FrustumBox> boxes) const {
  ForEachBatch(*net_, frustums.size(), [&](std::size_t first, std::size_t count) {
    RunBatch(frustums.subspan(first, count), estimates.subspan(first, count),
             boxes.subspan(first, count));
  });
}

std::function<void()> PlainSegmenter::FirstNetworkOn(std::span<const Frustum> frustums) const {
  std::vector<FrustumInputs> all(frustums.size());
  ForEachBatch(*net_, all.size(), [&](std::size_t first, std::size_t count) {
    all[first] = LoadInputs(*net_, frustums.subspan(first, count));
  });
  return [this, all] {
    ForEachBatch(*net_, all.size(), [&](std::size_t first, std::size_t /*count*/) {
      const c10::InferenceMode without_gradients;
      net_->Segment(all[first].batch.sets, all[first].medians, all[first].classes, Mode::kInfer,
                    all[first].sides);
    });
  };
}

}  // namespace frustum
