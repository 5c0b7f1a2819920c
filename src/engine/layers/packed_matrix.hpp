#pragma once

#include <cstddef>
#include <memory>

#include "engine/layers/layer_weights.hpp"

namespace frustum {

/// A layer's weights in the layout that its product is fastest with. Safe to call from several
/// threads. The layout does not depend on an image's size.
class PackedMatrix {
 public:
  virtual ~PackedMatrix() = default;
  /// The most rows that Multiply() takes, and the number that it is fastest with.
  virtual std::ptrdiff_t BlockRows() const = 0;
  /// From rows of the layer's depth to rows of its outputs, with its bias and as its role says. It
  /// works on the calling thread alone.
  virtual void Multiply(const float* in, std::ptrdiff_t rows, float* out) const = 0;
};

using MatrixPacker = std::unique_ptr<PackedMatrix> (*)(const LayerWeights&);

/// For frustum's own matrix kernels, which run on any processor.
std::unique_ptr<PackedMatrix> PackInFp32(const LayerWeights& layer);

}  // namespace frustum
