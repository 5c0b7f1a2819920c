#pragma once

#include <vector>

#include "frustum/frame.hpp"

namespace frustum {

/// Whose bytes a resize gives. They differ by 1 in a few of a thousand values, which is enough to
/// move a DETR's score by 0.05.
enum class Rounding : bool { kPillow, kTorchvision };

/// A bilinear resize whose filter widens as the image shrinks.
Image ResizeSmoothly(const Image& image, int width, int height, Rounding rounding);

enum class Smoothing : bool { kOff, kOn };

/// Rows of RGB values from 0 to 255, as PyTorch's bilinear resize of floats gives them.
std::vector<float> ResizeUnrounded(const Image& image, int width, int height, Smoothing smoothing);

}  // namespace frustum
