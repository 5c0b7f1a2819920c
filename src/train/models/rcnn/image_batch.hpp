#pragma once

#include <span>
#include <vector>

#include "geometry/image_sample.hpp"
#include "train/models/weights.hpp"

namespace frustum {

/// Samples on a network's device.
struct ImageBatch {
  /// B x 3 x H x W, channels last, padded with zeros to multiples of 32.
  at::Tensor pixels;
  std::span<const ImageSample> samples;
  std::vector<at::Tensor> boxes;   ///< For each image, objects x 4.
  std::vector<at::Tensor> labels;  ///< Their categories, from 1; the background is 0.
};

/// `samples` must outlive the result. Throws, with nothing sent to the device, for an object whose
/// category is not one of `categories`.
ImageBatch LoadImages(std::span<const ImageSample> samples, std::size_t categories,
                      const Weights& weights);

}  // namespace frustum
