#include "eval/kitti_ap.hpp"

#include <algorithm>
#include <functional>

#include <tbb/parallel_for.h>

#include "core/classes.hpp"
#include "eval/scene_matcher.hpp"

namespace frustum {
namespace {

// Precision at recall 0, 1/40, ... 1.
using Curve = std::array<double, kRecallSteps + 1>;

// The scores at which recall comes nearest to each step.
std::vector<double> ChooseThresholds(std::vector<double> scores, std::size_t valid_truths) {
  std::ranges::sort(scores, std::greater());
  std::vector<double> thresholds;
  double wanted = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const double recall = static_cast<double>(i + 1) / static_cast<double>(valid_truths);
    const double next_recall = static_cast<double>(i + 2) / static_cast<double>(valid_truths);
    if (i + 1 < scores.size() && next_recall - wanted < wanted - recall) continue;
    thresholds.push_back(scores[i]);
    wanted += 1.0 / kRecallSteps;
  }
  return thresholds;
}

// Raises each value to the largest that follows it.
void Interpolate(Curve& curve) {
  for (std::size_t i = kRecallSteps; i > 0; --i) curve[i - 1] = std::max(curve[i - 1], curve[i]);
}

LevelAp Average(const Curve& curve) {
  double r11 = 0;
  double r40 = 0;
  for (std::size_t i = 0; i <= kRecallSteps; ++i) {
    if (i % 4 == 0) r11 += curve[i];
    if (i > 0) r40 += curve[i];
  }
  return {100 * r11 / 11, 100 * r40 / kRecallSteps};
}

bool HaveAlphas(std::span<const SceneBoxes> scenes, std::string_view class_name) {
  const auto lacks_alpha = [&](const KittiLabel& label) {
    return !label.alpha && SameClass(label.detection.class_name, class_name);
  };
  return std::ranges::none_of(scenes, [&](const SceneBoxes& scene) {
    return std::ranges::any_of(scene.results, lacks_alpha) ||
           std::ranges::any_of(scene.truths, lacks_alpha);
  });
}

PrecisionCurve MeasureLevel(std::span<const SceneMatcher> matchers, int level) {
  PrecisionCurve curve;
  std::vector<double> scores;
  for (const SceneMatcher& matcher : matchers) {
    curve.valid_objects += matcher.ValidTruths(level);
    matcher.CollectScores(level, scores);
  }

  Curve precision{};
  Curve orientation{};
  const std::vector<double> thresholds = ChooseThresholds(std::move(scores), curve.valid_objects);
  for (std::size_t i = 0; i < thresholds.size(); ++i) {
    MatchCounts counts;
    for (const SceneMatcher& matcher : matchers) matcher.Count(level, thresholds[i], counts);
    const auto found = static_cast<double>(counts.true_positives);
    const double positives = std::max(found + static_cast<double>(counts.false_positives), 1.0);
    precision.at(i) = found / positives;
    orientation.at(i) = counts.similarity / positives;
    curve.points.push_back({.recall = 100 * found / static_cast<double>(curve.valid_objects)});
  }
  Interpolate(precision);
  Interpolate(orientation);
  for (std::size_t i = 0; i < thresholds.size(); ++i)
    curve.points[i].precision = 100 * precision[i];
  curve.ap = Average(precision);
  curve.orientation = Average(orientation);
  return curve;
}

}  // namespace

double MinOverlap(std::string_view class_name) { return SameClass(class_name, "Car") ? 0.7 : 0.5; }

PrecisionCurves MeasurePrecision(std::span<const SceneBoxes> scenes, std::string_view class_name,
                                 Metric metric) {
  std::vector<SceneMatcher> matchers;
  for (const SceneBoxes& scene : scenes) matchers.emplace_back(scene, class_name, metric);
  PrecisionCurves curves;
  tbb::parallel_for(0, kUnfiltered + 1,
                    [&](int level) { curves.at(level) = MeasureLevel(matchers, level); });
  return curves;
}

KittiScores EvaluateKitti(std::span<const SceneBoxes> scenes, std::string_view class_name) {
  KittiScores scores;
  AveragePrecision orientation;
  const bool have_alphas = HaveAlphas(scenes, class_name);
  std::array<PrecisionCurves, 3> by_metric;
  tbb::parallel_for(0, 3, [&](int k) {
    by_metric.at(k) = MeasurePrecision(scenes, class_name, static_cast<Metric>(k));
  });
  const auto& [of_image, of_birds_eye, of_volume] = by_metric;
  for (int level = 0; level <= kUnfiltered; ++level) {
    const PrecisionCurve& image = of_image.at(level);
    const LevelAp birds_eye = of_birds_eye.at(level).ap;
    const LevelAp volume = of_volume.at(level).ap;
    if (level == kUnfiltered) {
      scores.unfiltered = {image.valid_objects, image.ap, birds_eye, volume};
      if (have_alphas) scores.unfiltered.orientation = image.orientation;
      break;
    }
    const auto store = [level](const LevelAp& ap, AveragePrecision& out) {
      out.r11.at(level) = ap.r11;
      out.r40.at(level) = ap.r40;
    };
    scores.valid_objects.at(level) = image.valid_objects;
    store(image.ap, scores.image);
    store(image.orientation, orientation);
    store(birds_eye, scores.birds_eye);
    store(volume, scores.volume);
  }
  if (have_alphas) scores.orientation = orientation;
  return scores;
}

}  // namespace frustum
