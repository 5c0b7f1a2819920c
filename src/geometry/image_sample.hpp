#pragma once

#include <span>
#include <vector>

#include "core/image_objects.hpp"
#include "geometry/scaled_image.hpp"

namespace frustum {

/// An image and its objects at the network's scale, safe for a device.
struct ImageSample {
  ScaledImage image;
  std::vector<ImageObject> objects;  ///< No crowds. Every box is inside the image, and has an area.
};

/// Boxes are clipped to the image, and those that then have no area are left out.
ImageSample MakeImageSample(const Image& image, std::span<const ImageObject> objects, int min_size,
                            int max_size, bool mirror);

}  // namespace frustum
