#include "eval/scene_matcher.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

constexpr ByDifficulty<double> kMinHeight{40, 25, 25};
constexpr ByDifficulty<int> kMaxOcclusion{0, 1, 2};
constexpr ByDifficulty<double> kMaxTruncation{0.15, 0.30, 0.50};

bool IsWithin(const ObjectLabel& truth, int difficulty) {
  if (difficulty == kUnfiltered) return true;
  return truth.detection.box.Height() > kMinHeight.at(difficulty) &&
         truth.occlusion <= kMaxOcclusion.at(difficulty) &&
         truth.truncation <= kMaxTruncation.at(difficulty);
}

bool IsNeighbor(std::string_view class_name, std::string_view other) {
  return (SameClass(class_name, "Car") && SameClass(other, "Van")) ||
         (SameClass(class_name, "Pedestrian") && SameClass(other, "Person_sitting"));
}

double Overlap(const ObjectLabel& a, const ObjectLabel& b, Metric metric) {
  if (metric == Metric::kImage) return Iou2d(a.detection.box, b.detection.box);
  if (!a.box || !b.box) return 0;
  return metric == Metric::kBirdsEye ? IouBirdsEye(*a.box, *b.box) : Iou3d(*a.box, *b.box);
}

bool IsInDontCare(const Box2d& box, const std::vector<ObjectLabel>& truths, double min_share) {
  return std::ranges::any_of(truths, [&](const ObjectLabel& truth) {
    return SameClass(truth.detection.class_name, kDontCare) &&
           Intersection(box, truth.detection.box).Area() > min_share * box.Area();
  });
}

}  // namespace

SceneMatcher::SceneMatcher(const SceneBoxes& scene, std::string_view class_name, Metric metric,
                           int difficulty) {
  const double min_overlap = MinOverlap(class_name);
  for (const ObjectLabel& result : scene.results) {
    const Box2d& box = result.detection.box;
    const bool too_small =
        difficulty != kUnfiltered && std::abs(box.Height()) < kMinHeight.at(difficulty);
    if (!too_small && !SameClass(result.detection.class_name, class_name)) continue;
    // A DontCare region has no 3D box, so it excuses nothing in 3D.
    results_.push_back({&result, too_small,
                        metric == Metric::kImage && IsInDontCare(box, scene.truths, min_overlap)});
  }
  for (const ObjectLabel& label : scene.truths) {
    const bool of_class = SameClass(label.detection.class_name, class_name);
    if (!of_class && !IsNeighbor(class_name, label.detection.class_name)) continue;
    Truth& truth = truths_.emplace_back(Truth{&label, !of_class || !IsWithin(label, difficulty)});
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const double overlap = Overlap(label, *results_[i].label, metric);
      if (overlap > min_overlap) truth.candidates.push_back({i, overlap});
    }
  }
}

std::size_t SceneMatcher::ValidTruths() const {
  return std::ranges::count(truths_, false, &Truth::ignored);
}

void SceneMatcher::CollectScores(std::vector<double>& scores) const {
  const auto score = [&](const Candidate* of) {
    return results_[of->result].label->detection.score;
  };
  std::vector<bool> taken(results_.size());
  for (const Truth& truth : truths_) {
    const Candidate* best = nullptr;
    for (const Candidate& candidate : truth.candidates) {
      if (taken[candidate.result]) continue;
      if (best == nullptr || score(&candidate) > score(best)) best = &candidate;
    }
    if (best == nullptr) continue;
    taken[best->result] = true;
    if (!truth.ignored && !results_[best->result].ignored) scores.push_back(score(best));
  }
}

void SceneMatcher::Count(double min_score, MatchCounts& counts) const {
  std::vector<bool> is_free(results_.size());
  for (std::size_t i = 0; i < results_.size(); ++i) {
    is_free[i] = results_[i].label->detection.score >= min_score;
  }

  // Any result that counts beats an ignored one, and the first ignored one beats the later ones.
  const auto rank = [&](const Candidate* of) {
    return results_[of->result].ignored ? 0 : of->overlap;
  };
  for (const Truth& truth : truths_) {
    const Candidate* best = nullptr;
    for (const Candidate& candidate : truth.candidates) {
      if (!is_free[candidate.result]) continue;
      if (best == nullptr || rank(&candidate) > rank(best)) best = &candidate;
    }
    if (best == nullptr) continue;
    is_free[best->result] = false;
    const Result& result = results_[best->result];
    if (truth.ignored || result.ignored) continue;
    ++counts.true_positives;
    counts.similarity +=
        (1 + std::cos(truth.label->alpha.value_or(0) - result.label->alpha.value_or(0))) / 2;
  }
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (is_free[i] && !results_[i].ignored && !results_[i].in_dont_care) ++counts.false_positives;
  }
}

}  // namespace frustum
