#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/image_objects.hpp"

namespace frustum {

/// Non-maximum suppression of objects that come best first. Keeps at most `most`, each of which
/// overlaps no better one of its category that was kept by more than `max_iou`.
std::vector<ImageObject> SuppressOverlaps(std::span<const ImageObject> objects, double max_iou,
                                          std::size_t most);

}  // namespace frustum
