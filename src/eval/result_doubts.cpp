#include <algorithm>

#include <fmt/format.h>

#include "eval/evaluation.hpp"
#include "geometry/overlap.hpp"

namespace frustum {

void WarnOfResults(std::span<const SceneBoxes> scenes, bool is_unfiltered, Reporter& reporter) {
  std::size_t results = 0;
  std::size_t without_box2d = 0;
  std::size_t labels = 0;
  std::size_t found = 0;
  for (const SceneBoxes& scene : scenes) {
    results += scene.results.size();
    without_box2d += std::ranges::count_if(scene.results, [](const KittiLabel& one) {
      return one.box && one.detection.box.IsEmpty();
    });
    for (const KittiLabel& truth : scene.truths) {
      if (!truth.box || scene.results.empty()) continue;
      ++labels;
      const auto covers = [&](const KittiLabel& one) {
        return Iou2d(one.detection.box, truth.detection.box) > 0.7;
      };
      if (std::ranges::any_of(scene.results, covers)) ++found;
    }
  }
  if (2 * without_box2d > results) {
    reporter.Warn(fmt::format(
        "{} of the {} results have no 2D box, so KITTI's levels take them for too small and ignore "
        "them{}",
        without_box2d, results, is_unfiltered ? "" : ": --unfiltered scores them"));
  } else if (labels >= 10 && results >= 10 && 5 * found < std::min(labels, results)) {
    reporter.Warn(
        fmt::format("only {} of {} labels lie under a result's 2D box: are the results, "
                    "or the boxes that they were made from, those of other frames?",
                    found, labels));
  }
}

}  // namespace frustum
