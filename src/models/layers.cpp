#include "models/layers.hpp"

#include <cmath>

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <fmt/format.h>

namespace frustum {
namespace {

// T x N x C points are, with no copy, T images of N x 1 pixels in channels-last order.
at::Tensor AsImages(const at::Tensor& points) { return points.unsqueeze(2).permute({0, 3, 1, 2}); }
at::Tensor AsPoints(const at::Tensor& images) { return images.permute({0, 2, 3, 1}).squeeze(2); }

at::Tensor MaxOverPoints(const at::Tensor& x, Mode mode) {
  if (mode == Mode::kInfer) return x.amax(1);
  // Both send the gradient to one winning point. On a CPU only the pooling kernel is vectorised.
  if (!x.is_cpu()) return std::get<0>(x.max(1));
  return at::max_pool2d(AsImages(x), {x.size(1), 1}).flatten(1);
}

}  // namespace

Layer::Layer(LayerFactory& factory, std::int64_t inputs, std::int64_t outputs, Role role) {
  Weights& weights = factory.weights;
  const int number = ++factory.count;
  const std::string map =
      fmt::format("{}{}{}.", factory.prefix, factory.per_point ? "conv" : "fc", number);
  const std::string norm =
      fmt::format("{}{}{}.", factory.prefix, factory.per_point ? "bn" : "fc_bn", number);

  std::vector<std::int64_t> shape{outputs, inputs};
  if (factory.per_point) shape.push_back(1);
  // Glorot and Bengio's bound.
  const double bound = std::sqrt(6.0 / static_cast<double>(inputs + outputs));
  weight_ = weights.AddUniform(map + "weight", shape, role == Role::kOutput ? bound / 10 : bound);
  if (role == Role::kOutput || !factory.batch_norm) {
    bias_ = weights.AddConstant(map + "bias", outputs, 0);
    return;
  }
  scale_ = weights.AddConstant(norm + "weight", outputs, 1);
  shift_ = weights.AddConstant(norm + "bias", outputs, 0);
  running_mean_ = weights.AddBuffer(norm + "running_mean", outputs, 0);
  running_variance_ = weights.AddBuffer(norm + "running_var", outputs, 1);
}

at::Tensor Layer::Map(const at::Tensor& x, std::int64_t first, bool with_bias) const {
  at::Tensor weight = weight_.flatten(1);
  if (x.size(-1) != weight.size(1)) weight = weight.narrow(1, first, x.size(-1));
  const at::Tensor bias = with_bias ? bias_ : at::Tensor();
  if (x.scalar_type() == at::kFloat) return at::linear(x, weight, bias);

  // Cast by hand: autocast is per thread, and in C++ it would keep the first step's weights.
  const at::Tensor kernel = weight.to(x.scalar_type()).reshape({weight.size(0), -1, 1, 1});
  return AsPoints(
      at::conv2d(AsImages(x), kernel, bias.defined() ? bias.to(x.scalar_type()) : bias));
}

at::Tensor Layer::Normalize(const at::Tensor& y, Mode mode) const {
  if (!scale_.defined()) return y;
  return at::batch_norm(y.flatten(0, -2), scale_, shift_, running_mean_, running_variance_,
                        mode == Mode::kTrain, /*momentum=*/0.1, /*eps=*/1e-5,
                        /*cudnn_enabled=*/false)
      .view(y.sizes());
}

Mlp::Mlp(LayerFactory& factory, std::int64_t inputs, std::span<const int> widths)
    : hidden_type_(factory.per_point && factory.weights.GetDevice().bf16 ? at::kBFloat16
                                                                         : at::kFloat),
      is_fusible_(!factory.batch_norm && hidden_type_ == at::kFloat) {
  for (const int width : widths) {
    layers_.emplace_back(factory, inputs, width);
    inputs = width;
  }
}

at::Tensor Mlp::Run(at::Tensor x, std::span<const Layer> layers, Mode mode) const {
  for (const Layer& layer : layers) x = Activate(layer.Forward(x, mode), mode).to(hidden_type_);
  return x;
}

std::vector<AffineMap> Mlp::Maps() const {
  std::vector<AffineMap> maps;
  maps.reserve(layers_.size());
  for (const Layer& layer : layers_) maps.push_back(layer.Affine());
  return maps;
}

at::Tensor Mlp::Forward(const at::Tensor& x, Mode mode) const {
  if (Fuses(x) && !layers_.empty()) return FusedMap(x, Maps()).relu_();
  return Run(x, layers_, mode);
}

at::Tensor Mlp::ForwardAndPool(const at::Tensor& x, Mode mode, const at::Tensor& mask) const {
  if (Fuses(x)) return FusedPool(x, mask, Maps());
  const at::Tensor hidden = Run(x, std::span(layers_).first(layers_.size() - 1), mode);
  at::Tensor y = layers_.back().Forward(hidden, mode);
  if (mask.defined()) y = y * mask.unsqueeze(2);
  // ReLU commutes with the maximum, and has far fewer values to treat after it.
  return MaxOverPoints(y, mode).to(at::kFloat).relu();
}

}  // namespace frustum
