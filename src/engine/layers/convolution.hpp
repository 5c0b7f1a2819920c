#pragma once

#include <memory>

#include "engine/layers/feature_map.hpp"
#include "engine/layers/packed_matrix.hpp"

namespace frustum {

/// A convolution or a dense layer, ready to run on TBB's threads.
class Convolution {
 public:
  explicit Convolution(const LayerShape& shape) : shape_(shape) {}
  virtual ~Convolution() = default;

  const LayerShape& Shape() const { return shape_; }
  /// `out` has the output's size already. If the layer adds, it holds the shortcut.
  virtual void Apply(const FeatureMap& in, FeatureMap& out) const = 0;

 private:
  LayerShape shape_;
};

/// Multiplies the window of each output's pixel by the matrix that `pack` makes.
std::unique_ptr<Convolution> MakeDirectConvolution(const LayerWeights& layer, MatrixPacker pack);

/// Whether the layer is a 3 x 3 convolution that MakeWinogradConvolution() takes. Wider layers are
/// left out, since the method needs four times the memory for the weights.
bool SuitsWinograd(const LayerWeights& layer);

/// Always in fp32, since the transforms would magnify the errors of bf16.
std::unique_ptr<Convolution> MakeWinogradConvolution(const LayerWeights& layer);

}  // namespace frustum
