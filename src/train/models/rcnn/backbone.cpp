#include "train/models/rcnn/backbone.hpp"

#include <cmath>

#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <fmt/format.h>

namespace frustum {
namespace {

ResNet::Shape BodyShape(const MaskSettings& settings) {
  ResNet::Shape shape{.has_bottlenecks = settings.backbone == "resnet50"};
  for (int k = 0; k < ResNet::kStages; ++k) {
    shape.widths[k] = (shape.has_bottlenecks ? 256 : 64) << k;
    shape.blocks[k] = settings.StageBlocks()[k];
  }
  return shape;
}

Conv::Shape PyramidShape(std::int64_t inputs, std::int64_t kernel) {
  return {inputs, kFeatureWidth, kernel, 1,
          1 / std::sqrt(static_cast<double>(inputs * kernel * kernel))};
}

}  // namespace

Backbone::Backbone(ConvStore& store, const MaskSettings& settings)
    : body_(store, "backbone.body.", BodyShape(settings),
            {"", settings.frozen_norm, settings.norm_epsilon}) {
  for (int k = 0; k < ResNet::kStages; ++k) {
    levels_[k].lateral =
        store.AddNumbered(fmt::format("backbone.fpn.inner_blocks.{}", k),
                          PyramidShape(BodyShape(settings).widths[k], 1), settings.IsV2());
    levels_[k].output = store.AddNumbered(fmt::format("backbone.fpn.layer_blocks.{}", k),
                                          PyramidShape(kFeatureWidth, 3), settings.IsV2());
    if (k < 4 - settings.trainable_stages)
      store.GetWeights().Freeze(fmt::format("backbone.body.layer{}.", k + 1));
  }
  if (settings.trainable_stages == 5) return;
  for (const char* name : {"backbone.body.conv1.", "backbone.body.bn1."})
    store.GetWeights().Freeze(name);
}

std::vector<at::Tensor> Backbone::Forward(const at::Tensor& images, Mode mode) const {
  at::Tensor x = body_.Stem(images, mode);
  std::vector<at::Tensor> levels;
  for (int k = 0; k < ResNet::kStages; ++k) {
    x = body_.Stage(k, std::move(x), mode);
    levels.push_back(levels_[k].lateral->Forward(x, mode));
  }
  for (std::size_t k = levels.size() - 1; k-- > 0;) {
    levels[k].add_(at::upsample_nearest2d(levels[k + 1], levels[k].sizes().slice(2)));
  }
  for (std::size_t k = 0; k < levels_.size(); ++k)
    levels[k] = levels_[k].output->Forward(levels[k], mode);
  levels.push_back(at::max_pool2d(levels.back(), 1, 2));
  return levels;
}

}  // namespace frustum
