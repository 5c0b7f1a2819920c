#pragma once

#include <array>
#include <span>

#include "train/models/detr/transformer.hpp"

namespace frustum {

/// DETR's network, with its norms folded.
class DetrNet {
 public:
  /// For each image and query, on the CPU.
  struct Outputs {
    at::Tensor probabilities;  ///< Of each class, and last of no object.
    at::Tensor boxes;          ///< The centre and the size, as shares of the canvas's size.
  };

  DetrNet(const DetrFiles& files, const Device& device);

  /// The images are resized already, and all have one size. Each lies at the top left of a canvas.
  Outputs Forward(std::span<const Image> images, PixelSize canvas, const Preprocessing& how) const;

 private:
  at::Tensor Normalized(std::span<const Image> images, const Preprocessing& how) const;

  Weights weights_;
  // Only the backbone, with nine tenths of the work, may run in bf16: that type's three digits
  // would move a box by several pixels.
  ConvStore backbone_store_;
  ConvStore store_;
  ResNet backbone_;
  const Conv* projection_;
  DetrTransformer transformer_;
  const Conv* classifier_;
  std::array<const Conv*, 3> box_layers_;
};

}  // namespace frustum
