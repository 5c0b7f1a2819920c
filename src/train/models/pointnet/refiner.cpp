#include "train/models/pointnet/refiner.hpp"

#include <array>

#include <ATen/ops/baddbmm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/where.h>

#include "core/angles.hpp"
#include "engine/box_math.hpp"

// The same geometry as in BoxStance, for batches and with gradients.

namespace frustum {
namespace {

constexpr std::array<std::int64_t, 5> kOutputs{3, 3, 1, 1, 1};

struct Stance {
  Stance(const BoxTensors& boxes, const at::Tensor& sides) : axes(boxes.Axes()) {
    to_camera = IntoAxes(sides.narrow(1, 16, 3) - boxes.centers, axes);
    signs = at::ones_like(to_camera).copysign(to_camera);
    signs.select(1, 2).fill_(1);
    axes = axes * signs.unsqueeze(1);
    to_camera = to_camera * signs;
    handedness = signs.narrow(1, 0, 1) * signs.narrow(1, 1, 1);
  }

  at::Tensor axes;        // B x 3 x 3
  at::Tensor to_camera;   // B x 3, along those axes.
  at::Tensor signs;       // B x 3: -1 for an axis that was reflected.
  at::Tensor handedness;  // B x 1: -1 in a mirror image, where left and right change places.
};

// T x N x F: (position - centre) * directions + offsets, for B x 3 x F directions.
at::Tensor Measure(const PointSets& points, const at::Tensor& centers, const at::Tensor& directions,
                   const at::Tensor& offsets) {
  return at::baddbmm(points.Spread(offsets - IntoAxes(centers, directions)),
                     points.tiles.narrow(2, kX, 3), points.Spread(directions).squeeze(1));
}

// T x N x 6: how far outside each face, in bands.
at::Tensor FaceDistances(const PointSets& points, const BoxTensors& boxes, const Stance& stance) {
  return Measure(points, boxes.centers, at::cat({stance.axes, -stance.axes}, 2) / kFaceBand,
                 boxes.sizes.repeat({1, 2}) / (-2 * kFaceBand));
}

PointSets PointInputs(const Evidence& evidence, const BoxTensors& boxes, const Stance& stance,
                      bool any_size) {
  const PointSets& points = evidence.points;
  const at::Tensor reach =
      boxes.sizes / 2 + (boxes.sizes * (any_size ? kLongReach : 0)).clamp_min(kRefinerReach);
  const at::Tensor places =
      Measure(points, boxes.centers, stance.axes / reach.unsqueeze(1), reach.new_zeros({1}));
  const at::Tensor inputs =
      at::cat({places, FaceDistances(points, boxes, stance),
               points.tiles.narrow(2, kDu, 1) * points.Spread(stance.handedness * 0.8),
               points.tiles.narrow(2, kDv, 1) * 0.8, evidence.margins.unsqueeze(2) / kFullMargin},
              2);
  const at::Tensor far = places.abs();
  return {inputs.clamp_(-1, 1), points.owners,
          far.select(2, 0).maximum(far.select(2, 1)).maximum(far.select(2, 2)) < 1};
}

// B x 24
at::Tensor SideInputs(const at::Tensor& sides, const BoxTensors& boxes, const Stance& stance) {
  const at::Tensor planes = sides.narrow(1, 0, 16).reshape({-1, 4, 4});
  const at::Tensor normals = planes.narrow(2, 0, 3).bmm(stance.axes);
  const at::Tensor gaps = planes.narrow(2, 0, 3).bmm(boxes.centers.unsqueeze(2)) +
                          planes.narrow(2, 3, 1) - normals.abs().bmm(boxes.sizes.unsqueeze(2)) / 2;
  const at::Tensor inputs =
      at::cat({normals, gaps.tanh(), (gaps * 6).tanh(), normals.square().sum(2, true)}, 2);
  const std::vector<at::Tensor> side = inputs.unbind(1);
  return at::where(stance.handedness > 0, inputs.flatten(1),
                   at::cat({side[2], side[1], side[0], side[3]}, 1));
}

at::Tensor BoxInputs(const Evidence& evidence, const BoxTensors& boxes, const Stance& stance) {
  const at::Tensor range = (stance.to_camera.square().sum(1, /*keepdim=*/true) + 1).sqrt();
  return at::cat({evidence.one_hot, boxes.sizes.log() * 2 - 1, stance.to_camera / range,
                  range.log() - 3, stance.to_camera.narrow(1, 2, 1).tanh(),
                  stance.signs.narrow(1, 0, 1), SideInputs(evidence.sides, boxes, stance)},
                 1);
}

}  // namespace

BoxTensors Refinement::Oriented() const {
  return {boxes.centers, boxes.sizes, boxes.headings + (flip_logits > 0) * kPi};
}

Refiner::Refiner(Weights& weights, const Architecture& architecture, std::int64_t class_count)
    : Refiner(LayerFactory{.weights = weights, .prefix = "labeller."}, architecture, class_count) {}

Refiner::Refiner(LayerFactory labeller, const Architecture& architecture, std::int64_t class_count)
    : any_size_(architecture.any_size),
      net_(labeller.weights,
           {.name = "refiner",
            .point_widths = architecture.refine_points,
            .dense_widths = architecture.refine_dense,
            .class_count = class_count + kRefinerBoxInputs,
            .outputs = RefinerOutputs(architecture.verifies, static_cast<int>(class_count)),
            .point_inputs = kRefinerPointInputs}),
      label_hidden_(labeller, kLabellerInputs, kLabellerWidths),
      label_output_(labeller, kLabellerWidths.back(), 1, Layer::Role::kOutput) {}

Refinement Refiner::Refine(const Evidence& evidence, const BoxTensors& boxes, Mode mode) const {
  const Stance stance(boxes, evidence.sides);
  const at::Tensor outputs = net_.Forward(PointInputs(evidence, boxes, stance, any_size_),
                                          BoxInputs(evidence, boxes, stance), mode);
  const std::vector<at::Tensor> parts =
      outputs.narrow(1, 0, kRefinerOutputs).split_with_sizes(kOutputs, 1);
  const bool verifies = outputs.size(1) > kRefinerOutputs;
  return {.boxes = {boxes.centers +
                        OutOfAxes(parts[0] * (boxes.sizes.sqrt() * kRefinerStep), stance.axes),
                    boxes.sizes * (parts[1] * (kRefinerStep / 2)).clamp(-1, 1).exp(),
                    boxes.headings + (parts[2] * (stance.handedness * kRefinerStep)).squeeze(1)},
          .flip_logits = (parts[3] * stance.signs.narrow(1, 0, 1)).squeeze(1),
          .quality_logits = parts[4].squeeze(1),
          .presence_logits = verifies ? outputs.select(1, kRefinerOutputs) : at::Tensor(),
          .class_logits = verifies ? outputs.slice(1, kRefinerOutputs + 1) : at::Tensor()};
}

at::Tensor Refiner::Relabel(const Evidence& evidence, const Refinement& refinement,
                            Mode mode) const {
  const PointSets& points = evidence.points;
  const BoxTensors boxes = refinement.boxes.Detached();
  const at::Tensor margins = evidence.margins.unsqueeze(2);
  const at::Tensor quality = refinement.quality_logits.detach().sigmoid().unsqueeze(1);
  const at::Tensor inputs =
      at::cat({FaceDistances(points, boxes, Stance(boxes, evidence.sides)), margins / kFullMargin,
               points.Spread(quality).expand_as(margins)},
              2)
          .clamp_(-1, 1);
  at::Tensor corrections;
  if (label_hidden_.Fuses(inputs)) {
    corrections = FusedMap(inputs, LabelMaps());
  } else {
    corrections = label_output_.Forward(label_hidden_.Forward(inputs, mode).to(at::kFloat), mode);
  }
  return evidence.margins + corrections.squeeze(2);
}

std::vector<AffineMap> Refiner::LabelMaps() const {
  std::vector<AffineMap> maps = label_hidden_.Maps();
  maps.push_back(label_output_.Affine());
  return maps;
}

}  // namespace frustum
