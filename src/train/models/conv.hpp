#pragma once

#include <deque>
#include <string>

#include "formats/weights/tensor_values.hpp"
#include "train/models/affine_map.hpp"
#include "train/models/mode.hpp"
#include "train/models/weights.hpp"

namespace frustum {

/// A convolution of channels-last images, or a dense layer, perhaps with batch norm after it. It
/// works in the type of its input. Wherever the norm uses its running statistics, it is folded into
/// the weights, so that it costs no pass over the image.
class Conv {
 public:
  struct Shape {
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    std::int64_t kernel = 0;  ///< 0 for a dense layer.
    std::int64_t stride = 1;
    double deviation = 0;  ///< Of its first weights. 0 stands for that of He et al. 2015.
  };
  struct Norm {
    std::string name;  ///< Empty for none; the layer then has a bias.
    bool is_frozen = false;
    double epsilon = kNormEpsilon;
  };

  Conv(Weights& weights, const std::string& name, const Shape& shape, const Norm& norm);

  /// Without `pads`, an image loses a border of half the kernel.
  at::Tensor Forward(const at::Tensor& x, Mode mode, bool pads = true) const;
  /// relu(Forward(x) + residual). `residual` may be undefined, and may be overwritten.
  at::Tensor ForwardRelu(const at::Tensor& x, Mode mode, const at::Tensor& residual = {}) const;
  /// Its weight and bias, with the norm folded in.
  AffineMap Affine(at::ScalarType type) const;
  /// Keeps those for inputs of `type`. From then on the layer is for inference only.
  void Fold(at::ScalarType type);

 private:
  at::Tensor Laid(const at::Tensor& weight, at::ScalarType type) const;

  Shape shape_;
  Norm norm_;
  at::Tensor weight_;
  at::Tensor bias_;  // The norm's, if there is one.
  at::Tensor scale_;
  at::Tensor running_mean_;
  at::Tensor running_variance_;
  AffineMap folded_;
  bool may_fuse_;
  at::Tensor packed_;  // The folded weight in oneDNN's own layout, where that is used.
};

/// Owns a network's layers.
class ConvStore {
 public:
  explicit ConvStore(Weights& weights) : weights_(weights) {}

  Weights& GetWeights() { return weights_; }
  const Conv* Add(const std::string& name, const Conv::Shape& shape, const Conv::Norm& norm = {}) {
    return &layers_.emplace_back(weights_, name, shape, norm);
  }
  /// As torchvision's Conv2dNormActivation names them: `NAME.0`, and `NAME.1` for a norm.
  const Conv* AddNumbered(const std::string& name, const Conv::Shape& shape, bool has_norm) {
    return Add(name + ".0", shape, {has_norm ? name + ".1" : ""});
  }
  void Fold(at::ScalarType type) {
    for (Conv& layer : layers_) layer.Fold(type);
  }

 private:
  Weights& weights_;
  std::deque<Conv> layers_;
};

}  // namespace frustum
