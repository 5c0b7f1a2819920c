#pragma once

#include "frustum/frame.hpp"

namespace frustum {

/// A bilinear resize with no smoothing. It gives the bytes that OpenCV's INTER_LINEAR gives, which
/// is what Ultralytics' models are run with.
Image ResizeLikeOpenCv(const Image& image, int width, int height);

}  // namespace frustum
