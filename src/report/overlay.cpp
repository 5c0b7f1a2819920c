#include "report/overlay.hpp"

#include <fmt/format.h>

#include "report/raster.hpp"

namespace frustum {

void DrawObjects(Image& image, std::span<const ImageObject> objects,
                 std::span<const Category> categories, double min_score) {
  const int dot = std::max(2, std::min(image.width, image.height) / 300);
  // The best last, so that it lies on top.
  for (std::size_t i = objects.size(); i-- > 0;) {
    const ImageObject& object = objects[i];
    if (object.score < min_score) continue;
    const Rgb color = InstanceColor(i);
    if (object.mask) {
      object.mask->ForEachSpan(
          [&](int x, int top, int bottom) { Fill(image, x, top, x + 1, bottom, color, 0.5F); });
    }
    DrawFrame(image, object.box, dot / 2, color);
    DrawText(image, static_cast<int>(object.box.left),
             std::max(static_cast<int>(object.box.top) - 7 * dot, 0), dot,
             fmt::format("{:.30} {:.0f}", categories[object.category].Title(), 100 * object.score),
             color);
  }
}

}  // namespace frustum
