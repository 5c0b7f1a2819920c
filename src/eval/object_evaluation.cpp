#include "eval/object_evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/classes.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "geometry/true_object.hpp"

namespace frustum {
namespace {

// Allows for results that were written with two decimals.
bool IsSameDetection(const KittiLabel& a, const KittiLabel& b) {
  const Box2d& p = a.detection.box;
  const Box2d& q = b.detection.box;
  return SameClass(a.detection.class_name, b.detection.class_name) &&
         std::max({std::abs(p.left - q.left), std::abs(p.top - q.top), std::abs(p.right - q.right),
                   std::abs(p.bottom - q.bottom)}) < 0.011;
}

// For each truth, the line of its result from 1, or 0.
std::vector<std::size_t> PairSameBoxes(const SceneBoxes& boxes) {
  std::vector<std::size_t> lines;
  for (const KittiLabel& truth : boxes.truths) {
    const auto result = std::ranges::find_if(
        boxes.results, [&](const KittiLabel& line) { return IsSameDetection(truth, line); });
    lines.push_back(result == boxes.results.end() ? 0 : result - boxes.results.begin() + 1);
  }
  return lines;
}

std::vector<std::size_t> PairByOverlap(const SceneBoxes& boxes) {
  std::vector<std::size_t> order(boxes.results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return boxes.results[i].detection.score; });
  std::vector<std::size_t> lines(boxes.truths.size());
  for (const std::size_t i : order) {
    const Detection& result = boxes.results[i].detection;
    std::size_t best = 0;
    double most = 0;
    for (std::size_t k = 0; k < lines.size(); ++k) {
      const Detection& truth = boxes.truths[k].detection;
      if (lines[k] != 0 || !SameClass(truth.class_name, result.class_name)) continue;
      if (const double overlap = Iou2d(truth.box, result.box); overlap > most) {
        best = k;
        most = overlap;
      }
    }
    if (most >= kMinPairingOverlap) lines[best] = i + 1;
  }
  return lines;
}

}  // namespace

bool RepeatTrueBoxes(std::span<const SceneBoxes> scenes) {
  const auto has_results = [](const SceneBoxes& scene) { return !scene.results.empty(); };
  const auto repeats = [](const SceneBoxes& scene) {
    return std::ranges::all_of(scene.results, [&](const KittiLabel& result) {
      return std::ranges::any_of(
          scene.truths, [&](const KittiLabel& truth) { return IsSameDetection(truth, result); });
    });
  };
  return std::ranges::any_of(scenes, has_results) && std::ranges::all_of(scenes, repeats);
}

std::vector<ObjectEvaluation> ScoreObjects(const Frame& scene, const SceneBoxes& boxes,
                                           std::span<const std::uint16_t> point_instances,
                                           const ObjectOptions& options) {
  const CameraView view(scene.cloud, scene.views[0], options.near_clip);
  const std::vector<std::size_t> lines =
      options.pairing == Pairing::kSameBox ? PairSameBoxes(boxes) : PairByOverlap(boxes);
  std::vector<ObjectEvaluation> objects;
  for (std::size_t k = 0; k < boxes.truths.size(); ++k) {
    const KittiLabel& label = boxes.truths[k];
    const std::optional<int> class_index = FindClass(options.classes, label.detection.class_name);
    if (!class_index) continue;
    const std::optional<TrueObject> truth = FindTrueObject(view, label, scene.views[0].calibration);
    if (!truth) continue;

    std::vector<std::uint8_t> mask(truth->selection.size());
    std::optional<KittiBox> box;
    if (lines[k] != 0) {
      for (std::size_t i = 0; i < mask.size(); ++i) {
        mask[i] =
            point_instances[view.Points()[truth->selection[i]].scan_index] == lines[k] ? 1 : 0;
      }
      if (const std::optional<KittiBox>& found = boxes.results[lines[k] - 1].box) {
        box = Moved(*found, scene.views[0].calibration.level_from_camera);
      }
    }
    objects.push_back(
        {.scene = scene.id,
         .label = k + 1,
         .class_index = *class_index,
         .true_box = truth->box_in_level,
         .result = lines[k],
         .occlusion = label.occlusion,
         .points = static_cast<std::size_t>(std::ranges::count(truth->foreground, 1))});
    objects.back().scores.Add(label.detection.class_name, truth->foreground, mask,
                              truth->box_in_level, box);
  }
  return objects;
}

}  // namespace frustum
