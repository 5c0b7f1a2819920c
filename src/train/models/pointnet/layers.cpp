#include "train/models/pointnet/layers.hpp"

#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d_with_indices.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>

#include "formats/weights/tensor_values.hpp"

namespace frustum {
namespace {

// T x N x C points are, with no copy, T images of N x 1 pixels in channels-last order.
at::Tensor AsImages(const at::Tensor& points) { return points.unsqueeze(2).permute({0, 3, 1, 2}); }
at::Tensor AsPoints(const at::Tensor& images) { return images.permute({0, 2, 3, 1}).squeeze(2); }

constexpr double kNormMomentum = 0.1;

// The maxima over the points, and the points that have them. On a CPU only the pooling kernel is
// vectorised.
std::tuple<at::Tensor, at::Tensor> MaxOverPoints(const at::Tensor& x) {
  if (!x.is_cpu()) return x.max(1);
  const auto [maxima, winners] = at::max_pool2d_with_indices(AsImages(x), {x.size(1), 1});
  return {maxima.flatten(1), winners.flatten(1)};
}

at::Tensor Linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  if (x.scalar_type() == at::kFloat) return at::linear(x, weight, bias);
  // Cast by hand: autocast is per thread, and in C++ it would keep the first step's weights.
  const at::Tensor kernel = weight.to(x.scalar_type()).reshape({weight.size(0), -1, 1, 1});
  return AsPoints(
      at::conv2d(AsImages(x), kernel, bias.defined() ? bias.to(x.scalar_type()) : bias));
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
  return Linear(x, weight, with_bias ? bias_ : at::Tensor());
}

at::Tensor Layer::Normalize(const at::Tensor& y, Mode mode) const {
  if (!scale_.defined()) return y;
  return at::batch_norm(y.flatten(0, -2), scale_, shift_, running_mean_, running_variance_,
                        mode == Mode::kTrain, kNormMomentum, kNormEpsilon,
                        /*cudnn_enabled=*/false)
      .view(y.sizes());
}

at::Tensor Layer::ForwardWinners(const at::Tensor& x, const at::Tensor& mask) const {
  const at::Tensor weight = weight_.flatten(1);
  at::Tensor winners;
  {
    const c10::NoGradGuard without_gradients;
    // A bias changes no winner, and batch norm does only by its scale's sign.
    at::Tensor y = Linear(x, scale_.defined() ? weight * scale_.sign().unsqueeze(1) : weight, {});
    if (mask.defined()) y.masked_fill_(mask.logical_not().unsqueeze(2), -INFINITY);
    winners = std::get<1>(MaxOverPoints(y));
  }
  const at::Tensor inputs = x.to(at::kFloat);
  const at::Tensor firsts = at::arange(x.size(0), winners.options()).unsqueeze(1) * x.size(1);
  const at::Tensor rows = inputs.flatten(0, 1).index_select(0, (firsts + winners).flatten());
  const at::Tensor y = (rows.view({x.size(0), -1, x.size(2)}) * weight).sum(2);
  const at::Tensor maxima =
      scale_.defined() ? NormalizeByInputs(y, inputs.flatten(0, 1)) : y + bias_;
  return mask.defined() ? maxima * mask.any(1, /*keepdim=*/true) : maxima;
}

// Batch norm of some outputs `y` of the map, with the statistics of all. Those follow from the mean
// and the covariance of the rows of `x`, which are several times narrower.
at::Tensor Layer::NormalizeByInputs(const at::Tensor& y, const at::Tensor& x) const {
  const auto count = static_cast<double>(x.size(0));
  const at::Tensor weight = weight_.flatten(1);
  const at::Tensor input_mean = x.mean(0);
  const at::Tensor centered = x - input_mean;
  const at::Tensor mean = weight.mv(input_mean);
  const at::Tensor variance = (weight.mm(centered.t().mm(centered) / count) * weight).sum(1).relu();
  running_mean_.lerp_(mean.detach(), kNormMomentum);
  running_variance_.lerp_(variance.detach() * (count / (count - 1)), kNormMomentum);
  return (y - mean) * (scale_ * (variance + kNormEpsilon).rsqrt()) + shift_;
}

Mlp::Mlp(LayerFactory& factory, std::int64_t inputs, std::span<const int> widths)
    : hidden_type_(factory.per_point && factory.weights.GetDevice().bf16 ? at::kBFloat16
                                                                         : at::kFloat),
      is_fast_(factory.weights.GetDevice().fused),
      is_fusible_(is_fast_ && !factory.batch_norm && hidden_type_ == at::kFloat) {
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
  // ReLU commutes with the maximum, and has far fewer values to treat after it.
  if (mode == Mode::kTrain && is_fast_) return layers_.back().ForwardWinners(hidden, mask).relu();
  at::Tensor y = layers_.back().Forward(hidden, mode);
  if (mask.defined()) y = y * mask.unsqueeze(2);
  return (mode == Mode::kInfer ? y.amax(1) : std::get<0>(MaxOverPoints(y))).to(at::kFloat).relu();
}

}  // namespace frustum
