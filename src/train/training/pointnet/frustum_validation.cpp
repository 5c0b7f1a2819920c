#include "train/training/pointnet/frustum_validation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "eval/object_scores.hpp"
#include "train/runtime/heartbeat.hpp"

namespace frustum {
namespace {

constexpr std::size_t kBatchObjects = 128;

void ScoreBatch(const Segmenter& segmenter, const ObjectSet& objects, std::size_t first,
                std::vector<ObjectScores>& scores) {
  std::vector<TrainingObject> truths;
  std::vector<Frustum> frustums;
  for (std::size_t i = first; i < std::min(first + kBatchObjects, objects.Size()); ++i) {
    TrainingObject read = objects.Read(i);
    if (read.IsEmpty()) continue;
    TrainingObject& object = truths.emplace_back(std::move(read));
    frustums.push_back(CutFrustum(object, segmenter.Margin()));
    object.foreground.resize(object.record.inside_count);
  }
  const std::vector<FrustumEstimate> estimates = segmenter.Estimate(frustums);
  for (std::size_t i = 0; i < truths.size(); ++i) {
    const ObjectRecord& record = truths[i].record;
    std::vector<std::uint8_t> mask(record.inside_count);
    std::ranges::transform(std::span(estimates[i].foreground).first(mask.size()), mask.begin(),
                           [](float probability) { return probability > kForegroundThreshold; });
    std::vector<std::uint8_t>& truth = truths[i].foreground;
    for (std::size_t k = 0; k < mask.size(); ++k) {
      if (truth[k] == kIgnoreLabel) mask[k] = kIgnoreLabel;
    }
    std::erase(truth, kIgnoreLabel);
    std::erase(mask, kIgnoreLabel);
    scores[record.class_index].Add(objects.Classes()[record.class_index], truth, mask, record.box,
                                   estimates[i].box);
  }
}

void AddMetrics(const std::string& prefix, const ObjectScores& scores, Metrics& metrics) {
  metrics.insert(metrics.end(), {{prefix + "point_accuracy", scores.PointAccuracy()},
                                 {prefix + "mask_iou", scores.MaskIou()},
                                 {prefix + "box_iou", scores.BoxIou()},
                                 {prefix + "box_accuracy", scores.BoxAccuracy()}});
}

std::string DescribeScores(const ObjectScores& scores) {
  return fmt::format("point accuracy {:.1f}, mask IoU {:.1f}, box IoU {:.1f}, box accuracy {:.1f}",
                     scores.PointAccuracy(), scores.MaskIou(), scores.BoxIou(),
                     scores.BoxAccuracy());
}

}  // namespace

Validation ValidateFrustums(const Segmenter& segmenter, const ObjectSet& objects) {
  std::vector<ObjectScores> by_class(objects.Classes().size());
  for (std::size_t first = 0; first < objects.Size(); first += kBatchObjects) {
    ScoreBatch(segmenter, objects, first, by_class);
    Heartbeat::Beat();
  }
  ObjectScores all;
  for (const ObjectScores& scores : by_class) all += scores;

  Validation validation{.score = (all.MaskIou() + all.BoxIou()) / 2, .text = DescribeScores(all)};
  AddMetrics("val/", all, validation.metrics);
  for (std::size_t k = 0; k < by_class.size(); ++k) {
    if (by_class[k].Count() > 0) {
      AddMetrics("val/" + objects.Classes()[k] + '/', by_class[k], validation.metrics);
      validation.details += fmt::format("\n  {} ({} objects): {}", objects.Classes()[k],
                                        by_class[k].Count(), DescribeScores(by_class[k]));
    }
  }
  return validation;
}

}  // namespace frustum
