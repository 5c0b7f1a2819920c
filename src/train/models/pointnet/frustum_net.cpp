#include "train/models/pointnet/frustum_net.hpp"

#include <algorithm>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/tensor.h>

#include "core/options.hpp"
#include "geometry/heading_code.hpp"

namespace frustum {
namespace {

// The widths of the box net's outputs, in BoxPrediction's order.
std::array<std::int64_t, 5> BoxOutputs(std::int64_t templates) {
  return {3, kHeadingBins, kHeadingBins, templates, 3 * templates};
}

struct MaskedPoints {
  at::Tensor positions;
  at::Tensor centroids;
};

MaskedPoints Mask(const at::Tensor& positions, const at::Tensor& logits, std::int64_t count) {
  const at::Tensor margins = Margins(logits);
  const at::Tensor mask = IsInMask(margins, margins.amax(1, /*keepdim=*/true)).to(at::kFloat);
  // At least 1 even if the logits are NaN, so that no index can leave its range.
  const at::Tensor sizes = mask.sum(1, /*keepdim=*/true).clamp_min(1);

  // The masked points in their order, round and round until there are enough.
  const at::Tensor order = mask.argsort(/*stable=*/true, 1, /*descending=*/true);
  const at::Tensor turns = at::arange(count, order.options()).remainder(sizes.to(at::kLong));
  return {positions.gather(1, order.gather(1, turns).unsqueeze(2).expand({-1, -1, 3})),
          (positions * mask.unsqueeze(2)).sum(1) / sizes};
}

// T x N x 4, as the function of that name gives for one point.
at::Tensor SideGaps(const PointSets& points, const at::Tensor& sides) {
  if (!sides.defined())
    return points.tiles.new_zeros({points.tiles.size(0), points.tiles.size(1), 4});
  const at::Tensor planes =
      points.Spread(sides.narrow(1, 0, 16)).reshape({-1, 4, 4}).transpose(1, 2);
  return planes.narrow(1, 3, 1)
      .baddbmm(points.tiles.narrow(2, kX, 3), planes.narrow(1, 0, 3))
      .clamp_(-kMostSideGap, kMostSideGap);
}

}  // namespace

FrustumNet::FrustumNet(ModelSpec spec, const Device& device, std::uint64_t seed)
    : spec_(Checked(std::move(spec))),
      weights_(device, seed),
      segmenter_(weights_, spec_.architecture, std::ssize(spec_.classes)),
      segmenter_names_(weights_.Names()),
      tnet_(weights_, {"tnet", spec_.architecture.tnet_points, spec_.architecture.tnet_dense,
                       std::ssize(spec_.classes), 3, spec_.architecture.batch_norm}),
      box_net_(weights_,
               {"box_net", spec_.architecture.box_points, spec_.architecture.box_dense,
                std::ssize(spec_.classes), BoxNetOutputs(static_cast<int>(spec_.classes.size())),
                spec_.architecture.batch_norm}),
      channel_indices_(at::tensor(spec_.architecture.ChannelIndices()).to(weights_.Place())),
      identity_(at::eye(std::ssize(spec_.classes)).to(weights_.Place())) {
  if (spec_.architecture.refine_passes > 0) {
    refiner_.emplace(weights_, spec_.architecture, std::ssize(spec_.classes));
  }
  if (const std::vector<double>& gains = spec_.architecture.channel_gains; !gains.empty()) {
    channel_gains_ = at::tensor(gains).to(weights_.Place(), at::kFloat);
  }
  std::vector<double> sides;
  for (const auto& size : spec_.size_templates) sides.insert(sides.end(), size.begin(), size.end());
  size_templates_ = at::tensor(sides).view({-1, 3}).to(weights_.Place(), at::kFloat);
}

Prediction FrustumNet::Forward(const at::Tensor& points, const at::Tensor& classes,
                               std::int64_t mask_points, Mode mode, const at::Tensor& sides) const {
  const at::Tensor positions = points.narrow(2, kX, 3);
  const at::Tensor medians =
      spec_.architecture.center ? std::get<0>(positions.median(1)) : at::Tensor();
  const at::Tensor logits = Segment({points}, medians, classes, mode, sides);
  const MaskedPoints masked = Mask(positions, logits.detach(), mask_points);
  Prediction prediction{logits, FitBoxes({masked.positions}, masked.centroids, classes, mode)};
  Refine({points}, classes, sides, mode, prediction);
  return prediction;
}

at::Tensor FrustumNet::Segment(const PointSets& points, const at::Tensor& medians,
                               const at::Tensor& classes, Mode mode,
                               const at::Tensor& sides) const {
  at::Tensor inputs = points.tiles;
  if (spec_.architecture.center) {
    inputs = inputs - points.Spread(at::constant_pad_nd(medians, {0, kNumChannels - 3}));
  }
  if (!std::ranges::equal(spec_.architecture.channels, kChannelNames)) {
    inputs = inputs.index_select(2, channel_indices_);
  }
  if (channel_gains_.defined()) inputs = inputs * channel_gains_;
  if (spec_.architecture.side_gaps) inputs = at::cat({inputs, SideGaps(points, sides)}, 2);
  return segmenter_.Forward({inputs, points.owners}, OneHot(classes), mode);
}

BoxPrediction FrustumNet::FitBoxes(const PointSets& positions, const at::Tensor& centroids,
                                   const at::Tensor& classes, Mode mode) const {
  const at::Tensor one_hot = OneHot(classes);
  const auto around = [&](const at::Tensor& centers) {
    return PointSets{positions.tiles - positions.Spread(centers), positions.owners, positions.mask};
  };
  const at::Tensor first_center = centroids + tnet_.Forward(around(centroids), one_hot, mode);
  const std::vector<at::Tensor> parts = box_net_.Forward(around(first_center), one_hot, mode)
                                            .split_with_sizes(BoxOutputs(one_hot.size(1)), 1);
  return {.first_center = first_center,
          .center = first_center + parts[0],
          .heading_logits = parts[1],
          .heading_residuals = parts[2],
          .size_logits = parts[3],
          .size_residuals = parts[4].unflatten(1, {-1, 3}),
          .has_log_sizes = spec_.architecture.any_size};
}

BoxTensors FrustumNet::Decode(const BoxPrediction& prediction, const at::Tensor& classes) const {
  const at::Tensor bins = prediction.heading_logits.detach().argmax(1, /*keepdim=*/true);
  // The template is the class, which is given, so the size logits could only get it wrong.
  at::Tensor shares = prediction.SizeSharesOf(classes).detach();
  if (!prediction.has_log_sizes) shares = shares.clamp_min(kMinSizeShare);
  return {prediction.center.detach(), shares * size_templates_.index_select(0, classes),
          DecodeHeadings(bins, prediction.heading_residuals.detach().gather(1, bins)).squeeze(1)};
}

void FrustumNet::Refine(const PointSets& points, const at::Tensor& classes, const at::Tensor& sides,
                        Mode mode, Prediction& prediction) const {
  if (!refiner_) return;
  const Evidence evidence{
      points, Margins(prediction.logits.detach()),
      sides.defined() ? sides : points.tiles.new_zeros({classes.size(0), kSidesWidth}),
      OneHot(classes)};
  BoxTensors boxes = Decode(prediction.box, classes);
  std::vector<Refinement>& passes = prediction.refinements;
  for (int pass = 0; pass < spec_.architecture.refine_passes; ++pass) {
    boxes = passes.emplace_back(refiner_->Refine(evidence, boxes, mode)).Oriented().Detached();
  }
  prediction.margins = refiner_->Relabel(evidence, passes.back(), mode);
}

void FrustumNet::Import(const TensorFile& file, const std::filesystem::path& origin) {
  weights_.Import(file.tensors, DescribesModel(file.metadata) ? weights_.Names() : segmenter_names_,
                  origin);
}

void FrustumNet::Save(const std::filesystem::path& path, std::int64_t more_steps) const {
  ModelSpec spec = spec_;
  spec.steps_trained += more_steps;
  WriteSafetensors(path, {weights_.Export(), DescribeModel(spec)});
}

}  // namespace frustum
