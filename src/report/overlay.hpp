#pragma once

#include <span>
#include <string_view>

#include "core/image_objects.hpp"
#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// Draws each object that scores at least `min_score` in a colour of its own: its mask, its box,
/// its class and its score in percent.
void DrawObjects(Image& image, std::span<const ImageObject> objects,
                 std::span<const Category> categories, double min_score);

/// The image, or a dark one, under its 2D boxes and its points, which go from red when near through
/// green to blue when far. With a good calibration the colours change at the objects' edges.
/// It has `title` at the top, and a legend at the bottom.
Image DrawScanOverImage(const Scan& scan, const View& view, std::span<const Detection> detections,
                        std::string_view title);

}  // namespace frustum
