#include "models/point_networks.hpp"

#include <algorithm>

#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>

namespace frustum {
namespace {

constexpr std::int64_t kCpuChunkPoints = 1 << 10;
constexpr std::int64_t kGpuChunkPoints = 1 << 17;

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

std::vector<PointSets> PointSets::Chunks() const {
  if (!owners.defined()) return {*this};
  const std::int64_t step = std::max<std::int64_t>(
      1, (tiles.is_cpu() ? kCpuChunkPoints : kGpuChunkPoints) / tiles.size(1));
  std::vector<PointSets> chunks;
  for (std::int64_t first = 0; first < tiles.size(0); first += step) {
    const auto part = [&](const at::Tensor& all) {
      return all.defined() ? all.slice(0, first, first + step) : all;
    };
    chunks.push_back({part(tiles), part(owners), part(mask)});
  }
  return chunks;
}

SegmenterNet::SegmenterNet(Weights& weights, const Architecture& architecture,
                           std::int64_t class_count)
    : SegmenterNet(LayerFactory{.weights = weights, .batch_norm = architecture.batch_norm},
                   architecture, architecture.class_input ? class_count : 0) {}

SegmenterNet::SegmenterNet(LayerFactory factory, const Architecture& architecture,
                           std::int64_t class_inputs)
    : class_input_(architecture.class_input),
      dropout_(architecture.dropout),
      local_(factory, std::ssize(architecture.channels), architecture.local),
      global_(factory, architecture.local.back(), architecture.global),
      join_(factory, architecture.global.back() + class_inputs + architecture.local.back(),
            architecture.head[0]),
      head_(factory, architecture.head[0], std::span(architecture.head).subspan(1)),
      output_(factory, architecture.head.back(), 2, Layer::Role::kOutput) {}

at::Tensor SegmenterNet::Forward(const PointSets& points, const at::Tensor& one_hot,
                                 Mode mode) const {
  const PointSets local{local_.Forward(points.tiles, mode), points.owners};
  at::Tensor global = Pool(global_, local, one_hot.size(0), mode);
  if (class_input_) global = at::cat({global, one_hot}, 1);

  // The joining layer takes [global, local]. The first part is the same for all of a frustum's
  // points, so it is mapped once and added as a bias.
  const at::Tensor bias = join_.Map(global, 0, true).to(local.tiles.scalar_type());
  std::vector<at::Tensor> logits;
  for (const PointSets& chunk : local.Chunks()) {
    logits.push_back(Classify(chunk.tiles, chunk.Spread(bias), mode));
  }
  return at::cat(logits);
}

at::Tensor SegmenterNet::Classify(const at::Tensor& local, const at::Tensor& bias,
                                  Mode mode) const {
  const at::Tensor join_weight = join_.Affine().weight;
  const std::int64_t first = join_weight.size(1) - local.size(2);
  const bool drops = mode == Mode::kTrain && dropout_ > 0;
  if (head_.Fuses(local) && !drops) {
    std::vector<AffineMap> maps = head_.Maps();
    maps.insert(maps.begin(), {join_weight.slice(1, first), bias.squeeze(1)});
    maps.push_back(output_.Affine());
    return FusedMap(local, maps);
  }
  const at::Tensor joined = join_.Map(local, first, false) + bias;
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
  const at::Tensor global = at::cat({Pool(points_, positions, one_hot.size(0), mode), one_hot}, 1);
  return output_.Forward(dense_.Forward(global, mode), mode);
}

}  // namespace frustum
