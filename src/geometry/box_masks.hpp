#pragma once

#include <span>

#include "core/run_mask.hpp"

// Between an image's masks and the small square ones that Mask R-CNN has for each box.

namespace frustum {

inline constexpr int kBoxMaskSide = 28;

/// The mask in an image of another size, by the nearest pixel up and to the left.
RunMask ScaleMask(const RunMask& mask, int width, int height, bool mirror);

/// What the mask head is to give for `box`: RoIAlign of the mask, with about one sample a pixel.
/// `target` gets the rows of the square.
void CutBoxMask(const RunMask& mask, const Box2d& box, std::span<float> target);

/// The pixels whose probability is above a half, once the square's rows are stretched over `box` as
/// torchvision does it. No picture of the whole image is formed.
RunMask PasteBoxMask(std::span<const float> probabilities, const Box2d& box, int width, int height);

}  // namespace frustum
