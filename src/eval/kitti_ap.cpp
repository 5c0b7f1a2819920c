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

struct Curves {
  std::size_t valid_truths = 0;
  Curve precision{};
  Curve orientation{};
};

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

Curves MeasureCurves(std::span<const SceneBoxes> scenes, std::string_view class_name, Metric metric,
                     int difficulty) {
  Curves curves;
  std::vector<SceneMatcher> matchers;
  std::vector<double> scores;
  for (const SceneBoxes& scene : scenes) {
    const SceneMatcher& matcher = matchers.emplace_back(scene, class_name, metric, difficulty);
    curves.valid_truths += matcher.ValidTruths();
    matcher.CollectScores(scores);
  }

  const std::vector<double> thresholds = ChooseThresholds(std::move(scores), curves.valid_truths);
  for (std::size_t i = 0; i < thresholds.size(); ++i) {
    MatchCounts counts;
    for (const SceneMatcher& matcher : matchers) matcher.Count(thresholds[i], counts);
    const auto positives = static_cast<double>(
        std::max<std::size_t>(counts.true_positives + counts.false_positives, 1));
    curves.precision.at(i) = static_cast<double>(counts.true_positives) / positives;
    curves.orientation.at(i) = counts.similarity / positives;
  }
  return curves;
}

void Average(Curve curve, int difficulty, AveragePrecision& out) {
  for (std::size_t i = kRecallSteps; i > 0; --i) curve[i - 1] = std::max(curve[i - 1], curve[i]);
  double r11 = 0;
  double r40 = 0;
  for (std::size_t i = 0; i <= kRecallSteps; ++i) {
    if (i % 4 == 0) r11 += curve[i];
    if (i > 0) r40 += curve[i];
  }
  out.r11.at(difficulty) = 100 * r11 / 11;
  out.r40.at(difficulty) = 100 * r40 / kRecallSteps;
}

bool HaveAlphas(std::span<const SceneBoxes> scenes, std::string_view class_name) {
  const auto lacks_alpha = [&](const ObjectLabel& label) {
    return !label.alpha && SameClass(label.detection.class_name, class_name);
  };
  return std::ranges::none_of(scenes, [&](const SceneBoxes& scene) {
    return std::ranges::any_of(scene.results, lacks_alpha) ||
           std::ranges::any_of(scene.truths, lacks_alpha);
  });
}

}  // namespace

double MinOverlap(std::string_view class_name) { return SameClass(class_name, "Car") ? 0.7 : 0.5; }

KittiScores EvaluateKitti(std::span<const SceneBoxes> scenes, std::string_view class_name) {
  KittiScores scores;
  AveragePrecision orientation;
  tbb::parallel_for(0, 3, [&](int difficulty) {
    const auto measure = [&](Metric metric) {
      return MeasureCurves(scenes, class_name, metric, difficulty);
    };
    const Curves image = measure(Metric::kImage);
    scores.valid_objects.at(difficulty) = image.valid_truths;
    Average(image.precision, difficulty, scores.image);
    Average(image.orientation, difficulty, orientation);
    Average(measure(Metric::kBirdsEye).precision, difficulty, scores.birds_eye);
    Average(measure(Metric::kVolume).precision, difficulty, scores.volume);
  });
  if (HaveAlphas(scenes, class_name)) scores.orientation = orientation;
  return scores;
}

}  // namespace frustum
