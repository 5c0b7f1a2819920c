#include "train/models/resnet.hpp"

#include <span>
#include <utility>

#include <ATen/ops/max_pool2d.h>
#include <fmt/format.h>

namespace frustum {
namespace {

constexpr std::int64_t kStemWidth = 64;

Conv::Norm NormNamed(std::string name, const Conv::Norm& like) {
  return {std::move(name), like.is_frozen, like.epsilon};
}

}  // namespace

ResNet::ResNet(ConvStore& store, const std::string& prefix, const Shape& shape,
               const Conv::Norm& norm)
    : stem_(store.Add(prefix + "conv1", {3, kStemWidth, 7, 2}, NormNamed(prefix + "bn1", norm))) {
  std::int64_t width = kStemWidth;
  for (int k = 0; k < kStages; ++k) {
    for (int i = 0; i < shape.blocks[k]; ++i) {
      const Conv::Shape block{std::exchange(width, shape.widths[k]), shape.widths[k], 3,
                              k > 0 && i == 0 ? 2 : 1};
      stages_[k].emplace_back(store, fmt::format("{}layer{}.{}.", prefix, k + 1, i), block,
                              shape.has_bottlenecks, norm);
    }
  }
}

ResNet::Block::Block(ConvStore& store, const std::string& name, const Conv::Shape& shape,
                     bool is_bottleneck, const Conv::Norm& norm) {
  std::vector<Conv::Shape> shapes{shape, {shape.outputs, shape.outputs, 3}};
  if (is_bottleneck) {
    const std::int64_t narrow = shape.outputs / 4;
    shapes = {
        {shape.inputs, narrow, 1}, {narrow, narrow, 3, shape.stride}, {narrow, shape.outputs, 1}};
  }
  for (const Conv::Shape& layer : shapes) {
    const std::size_t number = layers.size() + 1;
    layers.push_back(store.Add(fmt::format("{}conv{}", name, number), layer,
                               NormNamed(fmt::format("{}bn{}", name, number), norm)));
  }
  if (shape.inputs != shape.outputs || shape.stride > 1) {
    shortcut = store.Add(name + "downsample.0", {shape.inputs, shape.outputs, 1, shape.stride},
                         NormNamed(name + "downsample.1", norm));
  }
}

at::Tensor ResNet::Block::Forward(const at::Tensor& x, Mode mode) const {
  at::Tensor y = x;
  for (const Conv* layer : std::span(layers).first(layers.size() - 1))
    y = layer->ForwardRelu(y, mode);
  return layers.back()->ForwardRelu(y, mode, shortcut != nullptr ? shortcut->Forward(x, mode) : x);
}

at::Tensor ResNet::Stem(const at::Tensor& images, Mode mode) const {
  // ReLU commutes with the maximum, and has a quarter of the values to treat after it.
  return at::max_pool2d(stem_->Forward(images, mode), 3, 2, 1).relu_();
}

at::Tensor ResNet::Stage(int index, at::Tensor x, Mode mode) const {
  for (const Block& block : stages_.at(index)) x = block.Forward(x, mode);
  return x;
}

}  // namespace frustum
