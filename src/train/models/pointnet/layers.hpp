#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "train/models/mode.hpp"
#include "train/models/pointnet/fused_mlp.hpp"
#include "train/models/weights.hpp"

namespace frustum {

/// ReLU of a fresh result. In place only in inference: autograd pays for that on a view.
inline at::Tensor Activate(const at::Tensor& y, Mode mode) {
  return mode == Mode::kTrain ? y.relu() : y.relu_();
}

/// Creates a network's layers under PyTorch's names and shapes: `conv1`, `bn1`, `conv2`, ... for
/// per-point layers, which are 1x1 Conv1d, and `fc1`, `fc_bn1`, ... for dense ones.
struct LayerFactory {
  Weights& weights;
  std::string prefix;
  bool per_point = true;
  bool batch_norm = false;
  int count = 0;
};

/// An affine map of the last dimension, with or without batch norm after it.
class Layer {
 public:
  /// An output layer has no batch norm, and starts near zero.
  enum class Role : bool { kHidden, kOutput };

  Layer(LayerFactory& factory, std::int64_t inputs, std::int64_t outputs,
        Role role = Role::kHidden);

  /// The map and the norm, in the type of `x`.
  at::Tensor Forward(const at::Tensor& x, Mode mode) const {
    return Normalize(Map(x, 0, true), mode);
  }

  /// The part of the map that takes the inputs from `first` on, as many as `x` has. A negative
  /// `first` counts from the end.
  at::Tensor Map(const at::Tensor& x, std::int64_t first, bool with_bias) const;
  at::Tensor Normalize(const at::Tensor& y, Mode mode) const;
  /// The maximum of Forward() over the points, for training: T x N x C in, T x outputs out in fp32.
  /// `mask` is as for Mlp. No gradient of T x N x outputs values is ever formed.
  at::Tensor ForwardWinners(const at::Tensor& x, const at::Tensor& mask) const;
  /// All of the layer, unless it has batch norm.
  AffineMap Affine() const { return {weight_.flatten(1), bias_}; }

 private:
  at::Tensor NormalizeByInputs(const at::Tensor& y, const at::Tensor& x) const;

  at::Tensor weight_;
  at::Tensor bias_;  // Undefined with batch norm, which would cancel it.
  at::Tensor scale_;
  at::Tensor shift_;
  at::Tensor running_mean_;
  at::Tensor running_variance_;
};

/// Layers with a ReLU after each.
class Mlp {
 public:
  Mlp(LayerFactory& factory, std::int64_t inputs, std::span<const int> widths);

  /// The first layer works in the type of `x`, and the rest in the device's.
  at::Tensor Forward(const at::Tensor& x, Mode mode) const;
  /// The maximum of Forward() over the points: T x N x C in, T x width out in fp32. `mask` is
  /// undefined, or T x N and true for the points that count; the maximum of none is zero.
  at::Tensor ForwardAndPool(const at::Tensor& x, Mode mode, const at::Tensor& mask = {}) const;

  /// Whether `x` goes through the fused kernels, which know no batch norm.
  bool Fuses(const at::Tensor& x) const { return is_fusible_ && CanFuse(x); }
  std::vector<AffineMap> Maps() const;

 private:
  at::Tensor Run(at::Tensor x, std::span<const Layer> layers, Mode mode) const;

  std::vector<Layer> layers_;
  at::ScalarType hidden_type_;
  bool is_fast_;
  bool is_fusible_;
};

}  // namespace frustum
