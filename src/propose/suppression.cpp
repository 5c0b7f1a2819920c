#include "propose/suppression.hpp"

#include <algorithm>

#include "geometry/overlap.hpp"

namespace frustum {

std::vector<ImageObject> SuppressOverlaps(std::span<const ImageObject> objects, double max_iou,
                                          std::size_t most) {
  std::vector<ImageObject> kept;
  for (const ImageObject& object : objects) {
    if (kept.size() == most) break;
    const auto hides = [&](const ImageObject& better) {
      return better.category == object.category && Iou2d(better.box, object.box) > max_iou;
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(object);
  }
  return kept;
}

}  // namespace frustum
