#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "engine/detr/detr_weights.hpp"

namespace frustum {

/// DETR's ResNet (He et al. 2016), with its batch norms folded, on a backend of `detr_net.hpp`.
template <typename Backend>
class DetrBackbone {
 public:
  using Tensor = Backend::Tensor;

  DetrBackbone(const Backend& backend, DetrWeights& weights, const DetrShape::Backbone& shape)
      : stem_(backend.Prepare(weights.FoldedLayer("backbone.conv1", "backbone.bn1",
                                                  {3, shape.stem_width, 7, 2}, kRectified))) {
    std::int64_t width = shape.stem_width;
    for (int k = 0; k < DetrShape::kStages; ++k) {
      for (int i = 0; i < shape.blocks[k]; ++i) {
        const LayerShape block{std::exchange(width, shape.widths[k]), shape.widths[k], 3,
                               k > 0 && i == 0 ? 2 : 1};
        blocks_.emplace_back(backend, weights, fmt::format("backbone.layer{}.{}.", k + 1, i), block,
                             shape.has_bottlenecks);
      }
    }
  }

  /// How many rows or columns of features a canvas of so many pixels gives.
  static std::int64_t CellsFor(std::int64_t pixels) { return (pixels + kStride - 1) / kStride; }

  Tensor Run(const Backend::Pass& pass) const {
    Tensor x = pass.Stem(stem_);
    for (const Block& block : blocks_) {
      Tensor inner = pass.Apply(block.layers[0], x);
      for (std::size_t k = 1; k + 1 < block.layers.size(); ++k)
        inner = pass.Apply(block.layers[k], inner);
      if (const auto& shortcut = block.shortcut) x = pass.Apply(*shortcut, x);
      pass.AddTo(block.layers.back(), inner, x);
    }
    return x;
  }

 private:
  static constexpr std::int64_t kStride = 32;
  static constexpr LayerRole kRectified{.has_relu = true, .tolerates_bf16 = true};

  struct Block {
    std::vector<typename Backend::Layer> layers;
    std::optional<typename Backend::Layer> shortcut;

    Block(const Backend& backend, DetrWeights& weights, const std::string& name,
          const LayerShape& whole, bool is_bottleneck) {
      const auto [inputs, outputs, kernel, stride] = whole;
      const std::int64_t narrow = std::max<std::int64_t>(outputs / 4, 1);
      const auto shapes = is_bottleneck
                              ? std::vector<LayerShape>{{inputs, narrow, 1},
                                                        {narrow, narrow, kernel, stride},
                                                        {narrow, outputs, 1}}
                              : std::vector<LayerShape>{whole, {outputs, outputs, kernel}};
      for (const LayerShape& shape : shapes) {
        const std::size_t number = layers.size() + 1;
        LayerRole role = kRectified;
        role.adds = number == shapes.size();
        layers.push_back(
            backend.Prepare(weights.FoldedLayer(fmt::format("{}conv{}", name, number),
                                                fmt::format("{}bn{}", name, number), shape, role)));
      }
      if (inputs == outputs && stride == 1) return;
      shortcut = backend.Prepare(weights.FoldedLayer(name + "downsample.0", name + "downsample.1",
                                                     {inputs, outputs, 1, stride},
                                                     {.tolerates_bf16 = true}));
    }
  };

  Backend::Layer stem_;
  std::vector<Block> blocks_;
};

}  // namespace frustum
