#include "models/rcnn/backbone.hpp"

#include <cmath>

#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <fmt/format.h>

namespace frustum {
namespace {

Conv::Norm BodyNorm(const MaskSettings& settings, const std::string& name) {
  return {name, settings.frozen_norm, settings.norm_epsilon};
}

Conv::Shape PyramidShape(std::int64_t inputs, std::int64_t kernel) {
  return {inputs, kFeatureWidth, kernel, 1,
          1 / std::sqrt(static_cast<double>(inputs * kernel * kernel))};
}

}  // namespace

Backbone::Backbone(ConvStore& store, const MaskSettings& settings)
    : stem_(store.Add("backbone.body.conv1", {3, 64, 7, 2},
                      BodyNorm(settings, "backbone.body.bn1"))) {
  std::int64_t width = 64;
  for (int k = 0; k < 4; ++k) {
    const std::string name = fmt::format("backbone.body.layer{}.", k + 1);
    const std::int64_t outputs = (settings.backbone == "resnet50" ? 256 : 64) << k;
    Stage& stage = stages_[k];
    for (int i = 0; i < settings.StageBlocks()[k]; ++i) {
      stage.blocks.push_back(
          MakeBlock(store, settings, fmt::format("{}{}.", name, i),
                    {std::exchange(width, outputs), outputs, 3, k > 0 && i == 0 ? 2 : 1}));
    }
    stage.lateral = store.AddNumbered(fmt::format("backbone.fpn.inner_blocks.{}", k),
                                      PyramidShape(width, 1), settings.IsV2());
    stage.output = store.AddNumbered(fmt::format("backbone.fpn.layer_blocks.{}", k),
                                     PyramidShape(kFeatureWidth, 3), settings.IsV2());
    if (k < 4 - settings.trainable_stages) store.GetWeights().Freeze(name);
  }
  if (settings.trainable_stages == 5) return;
  for (const char* name : {"backbone.body.conv1.", "backbone.body.bn1."})
    store.GetWeights().Freeze(name);
}

Backbone::Block Backbone::MakeBlock(ConvStore& store, const MaskSettings& settings,
                                    const std::string& name, const Conv::Shape& shape) {
  std::vector<Conv::Shape> shapes{shape, {shape.outputs, shape.outputs, 3}};
  if (settings.backbone == "resnet50") {
    const std::int64_t narrow = shape.outputs / 4;
    shapes = {
        {shape.inputs, narrow, 1}, {narrow, narrow, 3, shape.stride}, {narrow, shape.outputs, 1}};
  }
  Block block;
  for (const Conv::Shape& layer : shapes) {
    const std::size_t number = block.layers.size() + 1;
    block.layers.push_back(store.Add(fmt::format("{}conv{}", name, number), layer,
                                     BodyNorm(settings, fmt::format("{}bn{}", name, number))));
  }
  if (shape.inputs != shape.outputs) {
    block.shortcut =
        store.Add(name + "downsample.0", {shape.inputs, shape.outputs, 1, shape.stride},
                  BodyNorm(settings, name + "downsample.1"));
  }
  return block;
}

at::Tensor Backbone::Block::Forward(const at::Tensor& x, Mode mode) const {
  at::Tensor y = layers[0]->Forward(x, mode);
  for (const Conv* layer : std::span(layers).subspan(1)) y = layer->Forward(y.relu_(), mode);
  return y.add_(shortcut != nullptr ? shortcut->Forward(x, mode) : x).relu_();
}

std::vector<at::Tensor> Backbone::Forward(const at::Tensor& images, Mode mode) const {
  // ReLU commutes with the maximum, and has a quarter of the values to treat after it.
  at::Tensor x = at::max_pool2d(stem_->Forward(images, mode), 3, 2, 1).relu_();
  std::vector<at::Tensor> levels;
  for (const Stage& stage : stages_) {
    for (const Block& block : stage.blocks) x = block.Forward(x, mode);
    levels.push_back(stage.lateral->Forward(x, mode));
  }
  for (std::size_t k = levels.size() - 1; k-- > 0;) {
    levels[k].add_(at::upsample_nearest2d(levels[k + 1], levels[k].sizes().slice(2)));
  }
  for (std::size_t k = 0; k < stages_.size(); ++k)
    levels[k] = stages_[k].output->Forward(levels[k], mode);
  levels.push_back(at::max_pool2d(levels.back(), 1, 2));
  return levels;
}

}  // namespace frustum
