#pragma once

#include "frustum/frame.hpp"

// Checks of what a caller of the library or the Python package has built in memory. The readers
// make the same checks for a frame that comes from files. Each throws an OptionError.

namespace frustum {

/// An image must be empty or have all its pixels.
void CheckImage(const Image& image);

/// Where there are several views, the message says which one is at fault.
void CheckFrame(const Frame& frame, const FrameDetections& detections);

}  // namespace frustum
