#include "eval/scene_matcher.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include <tbb/parallel_for_each.h>

#include "core/classes.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

constexpr ByDifficulty<double> kMinHeight{40, 25, 25};
constexpr ByDifficulty<int> kMaxOcclusion{0, 1, 2};
constexpr ByDifficulty<double> kMaxTruncation{0.15, 0.30, 0.50};

bool IsWithin(const KittiLabel& truth, int difficulty) {
  if (difficulty == kUnfiltered) return true;
  return truth.detection.box.Height() > kMinHeight.at(difficulty) &&
         truth.occlusion <= kMaxOcclusion.at(difficulty) &&
         truth.truncation <= kMaxTruncation.at(difficulty);
}

bool IsNeighbor(std::string_view class_name, std::string_view other) {
  return (SameClass(class_name, "Car") && SameClass(other, "Van")) ||
         (SameClass(class_name, "Pedestrian") && SameClass(other, "Person_sitting"));
}

double Overlap(const KittiLabel& a, const KittiLabel& b, Metric metric) {
  if (metric == Metric::kImage) return Iou2d(a.detection.box, b.detection.box);
  if (!a.box || !b.box) return 0;
  return metric == Metric::kBirdsEye ? IouBirdsEye(*a.box, *b.box) : Iou3d(*a.box, *b.box);
}

bool IsTooSmall(const KittiLabel& result, int difficulty) {
  return difficulty != kUnfiltered &&
         std::abs(result.detection.box.Height()) < kMinHeight.at(difficulty);
}

bool IsInAny(const Box2d& box, std::span<const Box2d> regions, double min_share) {
  return std::ranges::any_of(regions, [&](const Box2d& region) {
    return Intersection(box, region).Area() > min_share * box.Area();
  });
}

}  // namespace

SceneMatcher::SceneMatcher(const SceneBoxes& scene, std::string_view class_name, Metric metric) {
  const double min_overlap = MinOverlap(class_name);
  std::vector<Box2d> dont_care;
  for (const KittiLabel& label : scene.truths) {
    const std::string& name = label.detection.class_name;
    // A DontCare region has no 3D box, so it excuses nothing in 3D.
    if (metric == Metric::kImage && SameClass(name, kDontCare))
      dont_care.push_back(label.detection.box);
    const bool is_of_class = SameClass(name, class_name);
    if (is_of_class || IsNeighbor(class_name, name)) truths_.push_back({&label, is_of_class});
  }
  for (const KittiLabel& result : scene.results) {
    const bool is_of_class = SameClass(result.detection.class_name, class_name);
    if (!is_of_class && !IsTooSmall(result, 0)) continue;
    results_.push_back(
        {&result, is_of_class, IsInAny(result.detection.box, dont_care, min_overlap)});
  }
  tbb::parallel_for_each(truths_, [&](Truth& truth) {
    std::vector<std::pair<double, std::uint32_t>> found;
    for (std::uint32_t i = 0; i < results_.size(); ++i) {
      const double overlap = Overlap(*truth.label, *results_[i].label, metric);
      if (overlap > min_overlap) found.emplace_back(-overlap, i);
    }
    std::ranges::sort(found);
    truth.candidates.resize(found.size());
    std::ranges::copy(std::views::values(found), truth.candidates.begin());
  });
}

bool SceneMatcher::Truth::Counts(int difficulty) const {
  return is_of_class && IsWithin(*label, difficulty);
}

std::vector<SceneMatcher::Role> SceneMatcher::RolesOfResults(int difficulty,
                                                             double min_score) const {
  std::vector<Role> roles(results_.size());
  std::ranges::transform(results_, roles.begin(), [&](const Result& result) {
    if (result.label->detection.score < min_score) return Role::kAbsent;
    if (IsTooSmall(*result.label, difficulty)) return Role::kIgnored;
    return result.is_of_class ? Role::kCounted : Role::kAbsent;
  });
  return roles;
}

std::size_t SceneMatcher::ValidTruths(int difficulty) const {
  return std::ranges::count_if(truths_,
                               [&](const Truth& truth) { return truth.Counts(difficulty); });
}

void SceneMatcher::CollectScores(int difficulty, std::vector<double>& scores) const {
  std::vector<Role> roles = RolesOfResults(difficulty, std::numeric_limits<double>::lowest());
  const auto rank = [&](std::uint32_t i) {
    return std::pair(-results_[i].label->detection.score, i);
  };
  for (const Truth& truth : truths_) {
    std::optional<std::uint32_t> best;
    for (const std::uint32_t i : truth.candidates) {
      if (roles[i] != Role::kAbsent && (!best || rank(i) < rank(*best))) best = i;
    }
    if (best && std::exchange(roles[*best], Role::kAbsent) == Role::kCounted &&
        truth.Counts(difficulty)) {
      scores.push_back(results_[*best].label->detection.score);
    }
  }
}

void SceneMatcher::Count(int difficulty, double min_score, MatchCounts& counts) const {
  std::vector<Role> roles = RolesOfResults(difficulty, min_score);
  // An ignored result is only taken where none counts, which changes no figure.
  std::ptrdiff_t left = std::ranges::count(roles, Role::kCounted);
  for (auto truth = truths_.begin(); truth != truths_.end() && left > 0; ++truth) {
    const auto best = std::ranges::find(truth->candidates, Role::kCounted,
                                        [&](std::uint32_t i) { return roles[i]; });
    if (best == truth->candidates.end()) continue;
    roles[*best] = Role::kAbsent;
    --left;
    if (!truth->Counts(difficulty)) continue;
    ++counts.true_positives;
    const double error = truth->label->alpha.value_or(0) - results_[*best].label->alpha.value_or(0);
    counts.similarity += (1 + std::cos(error)) / 2;
  }
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (roles[i] == Role::kCounted && !results_[i].in_dont_care) ++counts.false_positives;
  }
}

}  // namespace frustum
