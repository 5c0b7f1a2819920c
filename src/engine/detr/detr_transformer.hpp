#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "engine/detr/cell_places.hpp"
#include "engine/detr/detr_weights.hpp"

namespace frustum {

/// DETR's encoder and decoder (Carion et al. 2020), on a backend of `detr_net.hpp`.
template <typename Backend>
class DetrTransformer {
 public:
  using Tensor = Backend::Tensor;
  using Pass = Backend::Pass;

  DetrTransformer(const Backend& backend, DetrWeights& weights, const DetrShape& shape)
      : width_(shape.width),
        queries_(shape.queries),
        query_places_(weights.Values("model.query_position_embeddings.weight", {queries_, width_})),
        last_norm_(backend.Prepare(weights.Norm("model.decoder.layernorm", width_))) {
    for (int k = 0; k < shape.encoder.layers; ++k) {
      const Loader load{backend, weights,       fmt::format("model.encoder.layers.{}.", k),
                        width_,  shape.encoder, /*tolerates_bf16=*/true};
      encoder_.push_back({load.AttentionNamed("self_attn"), load.Feed()});
    }
    for (int k = 0; k < shape.decoder.layers; ++k) {
      const Loader load{backend, weights,       fmt::format("model.decoder.layers.{}.", k),
                        width_,  shape.decoder, /*tolerates_bf16=*/false};
      decoder_.push_back(
          {load.AttentionNamed("self_attn"), load.AttentionNamed("encoder_attn"), load.Feed()});
    }
  }

  /// From the features of rows x columns cells to those of the queries.
  Tensor Run(const Pass& pass, Tensor cells, std::int64_t rows, std::int64_t columns) const {
    const Tensor places = pass.Constant(rows, columns, CellPlaces(rows, columns, width_));
    for (const auto& [self, feed] : encoder_) {
      self.AddOwn(pass, places, cells);
      feed.Add(pass, cells);
    }
    const Tensor placed_cells = pass.Sum(cells, places);
    const Tensor query_places = pass.Constant(1, queries_, query_places_);
    Tensor objects = pass.Constant(1, queries_, std::vector<float>(query_places_.size()));
    for (const auto& [self, cross, feed] : decoder_) {
      self.AddOwn(pass, query_places, objects);
      cross.Add(pass, pass.Sum(objects, query_places), placed_cells, cells, objects);
      feed.Add(pass, objects);
    }
    pass.Normalize(last_norm_, objects);
    return objects;
  }

 private:
  using Layer = Backend::Layer;
  using Norm = Backend::Norm;

  // These two add their result to `x`, and normalise the sum.
  struct Attention {
    Layer query;
    Layer key;
    Layer value;
    Layer output;
    Norm norm;
    std::int64_t heads;

    void Add(const Pass& pass, const Tensor& queries, const Tensor& keys, const Tensor& values,
             Tensor& x) const {
      pass.AddTo(output,
                 pass.Attend(pass.Apply(query, queries), pass.Apply(key, keys),
                             pass.Apply(value, values), heads),
                 x);
      pass.Normalize(norm, x);
    }
    void AddOwn(const Pass& pass, const Tensor& places, Tensor& x) const {
      const Tensor placed = pass.Sum(x, places);
      Add(pass, placed, placed, x, x);
    }
  };
  struct FeedForward {
    Layer first;
    Layer second;
    Norm norm;

    void Add(const Pass& pass, Tensor& x) const {
      pass.AddTo(second, pass.Apply(first, x), x);
      pass.Normalize(norm, x);
    }
  };

  // Reads the parts of one layer of the encoder or the decoder.
  struct Loader {
    const Backend& backend;
    DetrWeights& weights;
    std::string prefix;
    std::int64_t width;
    DetrShape::Stack stack;
    bool tolerates_bf16;

    Layer Dense(const std::string& name, const LayerShape& shape, const LayerRole& role) const {
      return backend.Prepare(weights.Layer(prefix + name, shape, role));
    }
    Attention AttentionNamed(const std::string& name) const {
      const auto square = [&](const char* part, bool adds = false) {
        return Dense(name + part, {width, width}, {.adds = adds, .tolerates_bf16 = tolerates_bf16});
      };
      return {square(".q_proj"),
              square(".k_proj"),
              square(".v_proj"),
              square(".out_proj", /*adds=*/true),
              backend.Prepare(weights.Norm(prefix + name + "_layer_norm", width)),
              stack.heads};
    }
    // The second layer's inputs are nearly all zero, and to skip those saves more than bf16 could.
    FeedForward Feed() const {
      return {
          Dense("fc1", {width, stack.hidden}, {.has_relu = true, .tolerates_bf16 = tolerates_bf16}),
          Dense("fc2", {stack.hidden, width}, {.adds = true}),
          backend.Prepare(weights.Norm(prefix + "final_layer_norm", width))};
    }
  };

  struct EncoderLayer {
    Attention self;
    FeedForward feed;
  };
  struct DecoderLayer {
    Attention self;
    Attention cross;
    FeedForward feed;
  };

  std::int64_t width_;
  std::int64_t queries_;
  std::vector<float> query_places_;
  Norm last_norm_;
  std::vector<EncoderLayer> encoder_;
  std::vector<DecoderLayer> decoder_;
};

}  // namespace frustum
