#include "train/models/pointnet/point_networks.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>

namespace frustum {
namespace {

// The maximum of the MLP's output over each of `set_count` sets.
at::Tensor Pool(const Mlp& mlp, const PointSets& sets, std::int64_t set_count, Mode mode) {
  if (!sets.owners.defined()) return mlp.ForwardAndPool(sets.tiles, mode, sets.mask);
  at::Tensor pooled;
  for (const PointSets& chunk : sets.Chunks()) {
    const at::Tensor maxima = mlp.ForwardAndPool(chunk.tiles, mode, chunk.mask);
    if (!pooled.defined()) pooled = maxima.new_zeros({set_count, maxima.size(1)});  // ReLU's least.
    pooled.scatter_reduce_(0, chunk.owners.unsqueeze(1).expand_as(maxima), maxima, "amax");
  }
  return pooled;
}

}  // namespace

SegmenterNet::SegmenterNet(Weights& weights, const Architecture& architecture,
                           std::int64_t class_count)
    : SegmenterNet(LayerFactory{.weights = weights, .batch_norm = architecture.batch_norm},
                   architecture, architecture.class_input ? class_count : 0) {}

SegmenterNet::SegmenterNet(LayerFactory factory, const Architecture& architecture,
                           std::int64_t class_inputs)
    : class_input_(architecture.class_input),
      dropout_(architecture.dropout),
      local_width_(architecture.local.back()),
      local_(factory, architecture.SegmenterInputs(), architecture.local),
      global_(factory, architecture.local.back(), architecture.global),
      join_(factory, architecture.global.back() + class_inputs + architecture.local.back(),
            architecture.head[0]),
      head_(factory, architecture.head[0], std::span(architecture.head).subspan(1)),
      output_(factory, architecture.head.back(), 2, Layer::Role::kOutput) {}

at::Tensor SegmenterNet::Forward(const PointSets& points, const at::Tensor& one_hot,
                                 Mode mode) const {
  const std::int64_t sets = one_hot.size(0);
  const PointSets local{local_.Forward(points.tiles, mode), points.owners};
  const at::Tensor bias =
      GlobalBias(Pool(global_, local, sets, mode), one_hot).to(local.tiles.scalar_type());
  std::vector<at::Tensor> logits;
  for (const PointSets& chunk : local.Chunks()) {
    logits.push_back(Classify(chunk.tiles, chunk.Spread(bias), mode));
  }
  return logits.size() == 1 ? logits[0] : at::cat(logits);
}

// The joining layer takes [global, class, local]. The first two are the same for all of a frustum's
// points, so they are mapped once and added as a bias.
at::Tensor SegmenterNet::GlobalBias(const at::Tensor& global, const at::Tensor& one_hot) const {
  return join_.Map(class_input_ ? at::cat({global, one_hot}, 1) : global, 0, true);
}

// From the local feature to the logits.
std::vector<AffineMap> SegmenterNet::HeadMaps(const at::Tensor& first_bias) const {
  std::vector<AffineMap> maps = head_.Maps();
  maps.insert(maps.begin(), {join_.Affine().weight.slice(1, -local_width_), first_bias});
  maps.push_back(output_.Affine());
  return maps;
}

at::Tensor SegmenterNet::Classify(const at::Tensor& local, const at::Tensor& bias,
                                  Mode mode) const {
  const bool drops = mode == Mode::kTrain && dropout_ > 0;
  if (head_.Fuses(local) && !drops) return FusedMap(local, HeadMaps(bias.squeeze(1)));
  const at::Tensor joined = join_.Map(local, -local_width_, false) + bias;
  const at::Tensor hidden = head_.Forward(Activate(join_.Normalize(joined, mode), mode), mode);
  return output_.Forward(at::dropout(hidden, dropout_, drops).to(at::kFloat), mode);
}

RegressionNet::RegressionNet(Weights& weights, const Shape& shape)
    : RegressionNet(LayerFactory{weights, shape.name + '.', /*per_point=*/true, shape.batch_norm},
                    LayerFactory{weights, shape.name + '.', /*per_point=*/false, shape.batch_norm},
                    shape) {}

RegressionNet::RegressionNet(LayerFactory per_point, LayerFactory dense, const Shape& shape)
    : points_(per_point, shape.point_inputs, shape.point_widths),
      dense_(dense, shape.point_widths.back() + shape.class_count, shape.dense_widths),
      output_(dense, shape.dense_widths.back(), shape.outputs, Layer::Role::kOutput) {}

at::Tensor RegressionNet::Forward(const PointSets& positions, const at::Tensor& one_hot,
                                  Mode mode) const {
  const std::int64_t sets = one_hot.size(0);
  const at::Tensor global = Pool(points_, positions, sets, mode);
  return output_.Forward(dense_.Forward(at::cat({global, one_hot}, 1), mode), mode);
}

}  // namespace frustum
