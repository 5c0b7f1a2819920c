#include "eval/coco_ap.hpp"

#include <algorithm>
#include <map>

#include <Eigen/Core>

#include "geometry/boxes.hpp"

namespace frustum {
namespace {

using Objects = std::span<const ImageObject* const>;
using Verdict = CocoScorer::Verdict;

constexpr std::size_t kMaxResults = 100;
constexpr int kRecallPoints = 101;

bool HasSize(const ImageObject& object, std::size_t size) {
  constexpr std::array<std::array<double, 2>, CocoScorer::kSizes> kAreas{
      {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}};
  return object.area >= kAreas[size][0] && object.area <= kAreas[size][1];
}

// Of a crowd, it is the share of the result that lies in it.
double Iou(const ImageObject& result, const ImageObject& truth, CocoScorer::Shape shape) {
  std::array areas{Intersection(result.box, truth.box).Area(), result.box.Area(), truth.box.Area()};
  if (shape == CocoScorer::Shape::kMask) {
    if (!result.mask || !truth.mask) return 0;
    areas = {result.mask->Overlap(*truth.mask), result.mask->Area(), truth.mask->Area()};
  }
  const auto [both, own, other] = areas;
  return both == 0 ? 0 : both / (truth.is_crowd ? own : own + other - both);
}

// The free truth that a result overlaps most, if by `least`. One that counts beats any that does
// not.
std::optional<std::size_t> Match(const Eigen::VectorXd& ious, double least,
                                 const std::vector<bool>& counts,
                                 const std::vector<bool>& is_taken) {
  for (const bool counting : {true, false}) {
    std::optional<std::size_t> best;
    for (std::size_t k = 0; k < counts.size(); ++k) {
      if (counts[k] != counting || is_taken[k] || ious[k] < least) continue;
      least = ious[k];
      best = k;
    }
    if (best) return best;
  }
  return std::nullopt;
}

// The mean precision over the recall points, and the last recall, for verdicts in order of score.
std::pair<double, double> PrecisionAndRecall(std::span<const Verdict> verdicts,
                                             std::size_t truths) {
  std::vector<double> precisions;  // At each true result.
  double wrong = 0;
  for (const Verdict verdict : verdicts) {
    if (verdict == Verdict::kFalse) ++wrong;
    if (verdict != Verdict::kTrue) continue;
    const auto right = static_cast<double>(precisions.size() + 1);
    precisions.push_back(right / (right + wrong));
  }
  for (std::size_t k = precisions.size(); k-- > 1;) {
    precisions[k - 1] = std::max(precisions[k - 1], precisions[k]);
  }
  const auto recall = [&](std::size_t right) {
    return static_cast<double>(right) / static_cast<double>(truths);
  };
  double sum = 0;
  std::size_t k = 0;
  for (int point = 0; point < kRecallPoints; ++point) {
    while (k < precisions.size() && recall(k + 1) < point * (1.0 / (kRecallPoints - 1))) ++k;
    if (k < precisions.size()) sum += precisions[k];
  }
  return {sum / kRecallPoints, recall(precisions.size())};
}

}  // namespace

void CocoScorer::Add(std::span<const ImageObject> truths, std::span<const ImageObject> results) {
  std::map<int, std::array<std::vector<const ImageObject*>, 2>> by_class;
  for (const ImageObject& result : results) by_class[result.category][1].push_back(&result);
  for (const ImageObject& truth : truths) by_class[truth.category][0].push_back(&truth);
  const std::vector<const ImageObject*> regions = by_class[kAnyCategory][0];
  by_class.erase(kAnyCategory);
  for (auto& [category, lists] : by_class) {
    auto& [own_truths, own_results] = lists;
    own_truths.insert(own_truths.end(), regions.begin(), regions.end());
    std::ranges::stable_sort(own_results, std::greater(), &ImageObject::score);
    own_results.resize(std::min(own_results.size(), kMaxResults));
    AddClass(classes_.at(category), own_truths, own_results);
  }
}

void CocoScorer::AddClass(Class& tally, Objects truths, Objects results) const {
  const std::size_t first = tally.results.size();
  std::vector<Eigen::VectorXd> ious;
  for (const ImageObject* result : results) {
    tally.results.push_back({result->score});
    Eigen::VectorXd& row = ious.emplace_back(truths.size());
    for (std::size_t k = 0; k < truths.size(); ++k) row[k] = Iou(*result, *truths[k], shape_);
  }
  for (std::size_t size = 0; size < kSizes; ++size) {
    std::vector<bool> counts;
    for (const ImageObject* truth : truths)
      counts.push_back(!truth->is_crowd && HasSize(*truth, size));
    tally.truths[size] += std::ranges::count(counts, true);
    for (std::size_t level = 0; level < kThresholds; ++level) {
      const double least = 0.5 + static_cast<double>(level) * ((0.95 - 0.5) / (kThresholds - 1));
      std::vector<bool> is_taken(truths.size());
      for (std::size_t i = 0; i < results.size(); ++i) {
        Verdict& verdict = tally.results[first + i].verdicts[size][level];
        verdict = HasSize(*results[i], size) ? Verdict::kFalse : Verdict::kIgnored;
        if (const std::optional<std::size_t> match = Match(ious[i], least, counts, is_taken)) {
          is_taken[*match] = !truths[*match]->is_crowd;
          verdict = counts[*match] ? Verdict::kTrue : Verdict::kIgnored;
        }
      }
    }
  }
}

CocoScores CocoScorer::Scores(std::size_t category) const {
  Class tally = classes_[category];
  std::ranges::stable_sort(tally.results, std::greater(), &Result::score);
  CocoScores scores;
  const std::array by_size{&scores.ap, &scores.ap_small, &scores.ap_medium, &scores.ap_large};
  for (std::size_t size = 0; size < kSizes; ++size) {
    for (std::size_t level = 0; level < kThresholds && tally.truths[size] > 0; ++level) {
      std::vector<Verdict> verdicts;
      verdicts.reserve(tally.results.size());
      for (const Result& result : tally.results) verdicts.push_back(result.verdicts[size][level]);
      const auto [precision, recall] = PrecisionAndRecall(verdicts, tally.truths[size]);
      *by_size[size] = by_size[size]->value_or(0) + 100 * precision / kThresholds;
      if (size > 0) continue;
      scores.recall = scores.recall.value_or(0) + 100 * recall / kThresholds;
      if (level == 0) scores.ap50 = 100 * precision;
      if (level == 5) scores.ap75 = 100 * precision;
    }
  }
  return scores;
}

CocoScores CocoScorer::Mean(std::span<const CocoScores> classes) {
  CocoScores mean;
  for (const auto& [name, figure] : kCocoFigures) {
    double sum = 0;
    int count = 0;
    for (const CocoScores& scores : classes) {
      sum += (scores.*figure).value_or(0);
      count += (scores.*figure).has_value() ? 1 : 0;
    }
    if (count > 0) mean.*figure = sum / count;
  }
  return mean;
}

}  // namespace frustum
