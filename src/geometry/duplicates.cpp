#include "geometry/duplicates.hpp"

#include <algorithm>
#include <numeric>

#include "geometry/overlap.hpp"

namespace frustum {

std::vector<bool> FindDuplicates(std::span<const Instance> instances, double max_iou) {
  std::vector<bool> is_duplicate(instances.size());
  if (max_iou >= 1) return is_duplicate;
  std::vector<std::size_t> order(instances.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t k) { return instances[k].detection.score; });

  std::vector<const Instance*> kept;
  for (const std::size_t k : order) {
    const Instance& instance = instances[k];
    is_duplicate[k] = std::ranges::any_of(kept, [&](const Instance* better) {
      return better->detection.class_name == instance.detection.class_name &&
             Iou3d(better->box, instance.box) > max_iou;
    });
    if (!is_duplicate[k]) kept.push_back(&instance);
  }
  return is_duplicate;
}

}  // namespace frustum
