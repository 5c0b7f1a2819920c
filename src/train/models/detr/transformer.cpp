#include "train/models/detr/transformer.hpp"

#include <cmath>
#include <numbers>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <fmt/format.h>

namespace frustum {
namespace {

// For each of `count` places along one axis, sines and cosines of `width / 2` wavelengths.
at::Tensor AxisWaves(std::int64_t count, std::int64_t width) {
  const at::Tensor waves = at::empty({count, width}, at::kFloat);
  auto* out = waves.data_ptr<float>();
  for (std::int64_t place = 1; place <= count; ++place) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(place) / static_cast<double>(count);
    for (std::int64_t k = 0; k < width; ++k) {
      const double phase =
          angle / std::pow(10000, static_cast<double>(k - k % 2) / static_cast<double>(width));
      *out++ = static_cast<float>(k % 2 == 0 ? std::sin(phase) : std::cos(phase));
    }
  }
  return waves;
}

// The code of each cell's place, which attention adds to its queries and keys.
at::Tensor CellPlaces(std::int64_t rows, std::int64_t columns, std::int64_t width) {
  return at::cat({AxisWaves(rows, width / 2).unsqueeze(1).expand({rows, columns, width / 2}),
                  AxisWaves(columns, width / 2).expand({rows, columns, width / 2})},
                 2)
      .flatten(0, 1);
}

}  // namespace

DetrTransformer::Norm::Norm(Weights& weights, const std::string& name, std::int64_t width)
    : scale(weights.AddConstant(name + ".weight", width, 1)),
      bias(weights.AddConstant(name + ".bias", width, 0)) {}

at::Tensor DetrTransformer::Norm::Forward(const at::Tensor& x) const {
  return at::layer_norm(x, scale.sizes(), scale, bias);
}

DetrTransformer::Attention::Attention(ConvStore& store, const std::string& name, std::int64_t width,
                                      std::int64_t head_count)
    : query(AddDense(store, name + ".q_proj", width, width)),
      key(AddDense(store, name + ".k_proj", width, width)),
      value(AddDense(store, name + ".v_proj", width, width)),
      output(AddDense(store, name + ".out_proj", width, width)),
      norm(store.GetWeights(), name + "_layer_norm", width),
      heads(head_count) {}

at::Tensor DetrTransformer::Attention::Forward(const at::Tensor& x, const at::Tensor& queries,
                                               const at::Tensor& keys,
                                               const at::Tensor& values) const {
  const auto by_head = [&](const Conv* layer, const at::Tensor& input) {
    return layer->Forward(input, Mode::kInfer).unflatten(2, {heads, -1}).transpose(1, 2);
  };
  const at::Tensor mixed = at::scaled_dot_product_attention(
      by_head(query, queries), by_head(key, keys), by_head(value, values));
  return norm.Forward(output->Forward(mixed.transpose(1, 2).flatten(2), Mode::kInfer).add_(x));
}

DetrTransformer::FeedForward::FeedForward(ConvStore& store, const std::string& prefix,
                                          std::int64_t width, std::int64_t hidden)
    : first(AddDense(store, prefix + "fc1", width, hidden)),
      second(AddDense(store, prefix + "fc2", hidden, width)),
      norm(store.GetWeights(), prefix + "final_layer_norm", width) {}

at::Tensor DetrTransformer::FeedForward::Forward(const at::Tensor& x) const {
  return norm.Forward(second->Forward(first->ForwardRelu(x, Mode::kInfer), Mode::kInfer).add_(x));
}

DetrTransformer::DetrTransformer(ConvStore& store, const DetrShape& shape)
    : last_norm_(store.GetWeights(), "model.decoder.layernorm", shape.width),
      query_places_(store.GetWeights().AddUniform("model.query_position_embeddings.weight",
                                                  {shape.queries, shape.width}, 1)) {
  for (int k = 0; k < shape.encoder.layers; ++k) {
    const std::string prefix = fmt::format("model.encoder.layers.{}.", k);
    encoder_.push_back({{store, prefix + "self_attn", shape.width, shape.encoder.heads},
                        {store, prefix, shape.width, shape.encoder.hidden}});
  }
  for (int k = 0; k < shape.decoder.layers; ++k) {
    const std::string prefix = fmt::format("model.decoder.layers.{}.", k);
    decoder_.push_back({{store, prefix + "self_attn", shape.width, shape.decoder.heads},
                        {store, prefix + "encoder_attn", shape.width, shape.decoder.heads},
                        {store, prefix, shape.width, shape.decoder.hidden}});
  }
}

at::Tensor DetrTransformer::Forward(const at::Tensor& features) const {
  const at::Tensor places =
      CellPlaces(features.size(1), features.size(2), features.size(3)).to(features.device());
  at::Tensor cells = features.flatten(1, 2);
  for (const auto& [self, feed] : encoder_) {
    const at::Tensor placed = cells + places;
    cells = feed.Forward(self.Forward(cells, placed, placed, cells));
  }
  const at::Tensor placed_cells = cells + places;
  at::Tensor objects = cells.new_zeros({cells.size(0), query_places_.size(0), cells.size(2)});
  for (const auto& [self, cross, feed] : decoder_) {
    const at::Tensor placed = objects + query_places_;
    objects = self.Forward(objects, placed, placed, objects);
    objects = feed.Forward(cross.Forward(objects, objects + query_places_, placed_cells, cells));
  }
  return last_norm_.Forward(objects);
}

}  // namespace frustum
