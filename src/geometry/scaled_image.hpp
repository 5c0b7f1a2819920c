#pragma once

#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// An image as Mask R-CNN takes it: rows of RGB floats, normalised by ImageNet's statistics.
struct ScaledImage {
  int width = 0;
  int height = 0;
  std::vector<float> values;
  /// Its size over the original's.
  double scale_x = 1;
  double scale_y = 1;

  Box2d FromOriginal(const Box2d& box) const {
    return {box.left * scale_x, box.top * scale_y, box.right * scale_x, box.bottom * scale_y};
  }
  Box2d ToOriginal(const Box2d& box) const {
    return {box.left / scale_x, box.top / scale_y, box.right / scale_x, box.bottom / scale_y};
  }
};

/// Scales the short side to `min_size`, or less if the long one would pass `max_size`. Bilinear,
/// with no smoothing, as torchvision does it.
ScaledImage ScaleImage(const Image& image, int min_size, int max_size, bool mirror = false);

/// Where a pixel of a bilinear resize reads: `share` of `second`, and the rest of `first`.
struct Tap {
  int first = 0;
  int second = 0;
  float share = 0;
};
Tap BilinearTap(int index, int from_size, int to_size);

}  // namespace frustum
