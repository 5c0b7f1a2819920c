#include "train/models/conv.hpp"

#include <cmath>
#include <numbers>

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/linear.h>

namespace frustum {
namespace {

// These are the operators that torch.compile lowers to. They have no header of their own.
at::Tensor CallOneDnn(const char* name, const char* overload, torch::jit::Stack arguments) {
  c10::Dispatcher::singleton().findSchemaOrThrow(name, overload).callBoxed(arguments);
  return arguments[0].toTensor();
}

std::vector<std::int64_t> BothAxes(std::int64_t value) { return {value, value}; }

}  // namespace

Conv::Conv(Weights& weights, const std::string& name, const Shape& shape, const Norm& norm)
    : shape_(shape), norm_(norm), may_fuse_(weights.GetDevice().fused && !norm.name.empty()) {
  std::vector sizes{shape.outputs, shape.inputs};
  if (shape.kernel > 0) sizes.insert(sizes.end(), 2, shape.kernel);
  const double deviation =
      shape.deviation > 0
          ? shape.deviation
          : std::sqrt(2.0 / static_cast<double>(shape.outputs * shape.kernel * shape.kernel));
  weight_ = weights.AddUniform(name + ".weight", sizes, std::numbers::sqrt3 * deviation);
  bias_ = weights.AddConstant((norm.name.empty() ? name : norm.name) + ".bias", shape.outputs, 0);
  if (norm.name.empty()) return;
  scale_ = weights.AddConstant(norm.name + ".weight", shape.outputs, 1);
  running_mean_ = weights.AddBuffer(norm.name + ".running_mean", shape.outputs, 0);
  running_variance_ = weights.AddBuffer(norm.name + ".running_var", shape.outputs, 1);
  if (norm.is_frozen) weights.Freeze(norm.name + '.', /*with_buffers=*/true);
}

at::Tensor Conv::Laid(const at::Tensor& weight, at::ScalarType type) const {
  if (shape_.kernel == 0) return weight.to(type);
  return weight.to(type, /*non_blocking=*/false, /*copy=*/false, at::MemoryFormat::ChannelsLast);
}

AffineMap Conv::Affine(at::ScalarType type) const {
  if (folded_.weight.defined() && folded_.weight.scalar_type() == type) return folded_;
  if (!scale_.defined()) return {Laid(weight_, type), bias_.to(type)};
  // With an epsilon of 0, a channel that never varies would give infinity times zero.
  const at::Tensor gain = scale_ * (running_variance_ + norm_.epsilon).clamp_min(1e-20).rsqrt();
  return {Laid(weight_ * gain.view({-1, 1, 1, 1}), type), (bias_ - gain * running_mean_).to(type)};
}

void Conv::Fold(at::ScalarType type) {
  folded_ = Affine(type);
  if (!may_fuse_ || type != at::kFloat || !weight_.is_cpu() || !at::hasMKLDNN()) return;
  // The layout is chosen for an input of some size, and suits the others too.
  const std::vector<std::int64_t> input{1, shape_.inputs, 64, 64};
  packed_ = CallOneDnn("mkldnn::_reorder_convolution_weight", "",
                       {folded_.weight.detach(), BothAxes(shape_.kernel / 2),
                        BothAxes(shape_.stride), BothAxes(1), 1, input});
}

at::Tensor Conv::ForwardRelu(const at::Tensor& x, Mode mode, const at::Tensor& residual) const {
  if (!packed_.defined() || x.scalar_type() != at::kFloat) {
    const at::Tensor y = Forward(x, mode);
    return (residual.defined() ? y.add_(residual) : y).relu_();
  }
  const c10::List<std::optional<at::Scalar>> no_scalars;
  torch::jit::Stack arguments{
      x,           packed_, folded_.bias, BothAxes(shape_.kernel / 2), BothAxes(shape_.stride),
      BothAxes(1), 1};
  if (!residual.defined()) {
    arguments.insert(arguments.end(), {"relu", no_scalars, ""});
    return CallOneDnn("mkldnn::_convolution_pointwise", "", std::move(arguments));
  }
  arguments.insert(arguments.begin(), residual);
  arguments.insert(arguments.end(), {"add", 1.0, "relu", no_scalars, ""});
  return CallOneDnn("mkldnn::_convolution_pointwise_", "binary", std::move(arguments));
}

at::Tensor Conv::Forward(const at::Tensor& x, Mode mode, bool pads) const {
  const std::int64_t padding = pads ? shape_.kernel / 2 : 0;
  if (mode == Mode::kTrain && scale_.defined() && !norm_.is_frozen) {
    const at::Tensor y = at::conv2d(x, Laid(weight_, x.scalar_type()), {}, shape_.stride, padding);
    // One value a channel has no variance.
    return at::batch_norm(y, scale_, bias_, running_mean_, running_variance_,
                          /*training=*/y.numel() > y.size(1), /*momentum=*/0.1, norm_.epsilon,
                          /*cudnn_enabled=*/true);
  }
  const auto [weight, bias] = Affine(x.scalar_type());
  return shape_.kernel == 0 ? at::linear(x, weight, bias)
                            : at::conv2d(x, weight, bias, shape_.stride, padding);
}

}  // namespace frustum
