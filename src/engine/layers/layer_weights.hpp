#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/weights/preprocessing.hpp"
#include "frustum/frame.hpp"

// What an image network hands to the backend that runs it.

namespace frustum {

/// A convolution that pads by half its kernel, or a dense layer.
struct LayerShape {
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  std::int64_t kernel = 0;  ///< 0 for a dense layer.
  std::int64_t stride = 1;

  /// The side of the square of pixels that one output depends on.
  std::int64_t Window() const { return std::max<std::int64_t>(kernel, 1); }
  /// How many values one output depends on.
  std::int64_t Depth() const { return Window() * Window() * inputs; }
  /// The output's rows or columns, from the input's.
  std::int64_t Scaled(std::int64_t length) const { return (length + stride - 1) / stride; }
};

struct LayerRole {
  bool adds = false;  ///< Whether its result is added to a shortcut, before any ReLU.
  bool has_relu = false;
  bool tolerates_bf16 = false;  ///< Whether its inputs and weights may be rounded to that type.
};

struct LayerWeights {
  LayerShape shape;
  LayerRole role;
  std::vector<float> weights;  ///< outputs x window x window x inputs
  std::vector<float> bias;
};

/// Of a layer norm.
struct NormWeights {
  std::vector<float> scale;
  std::vector<float> bias;
};

/// Images that are resized already, and all have one size. Each lies at the top left of a canvas.
struct CanvasImages {
  std::span<const Image> images;
  PixelSize canvas;
  Preprocessing preprocessing;
};

}  // namespace frustum
