#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "eval/kitti_ap.hpp"

namespace frustum {

struct MatchCounts {
  std::size_t true_positives = 0;
  std::size_t false_positives = 0;
  double similarity = 0;  ///< The sum of (1 + cos(alpha error)) / 2 over the true positives.
};

/// Pairs the truths and results of one scene as KITTI does, for one class, metric and difficulty.
class SceneMatcher {
 public:
  SceneMatcher(const SceneBoxes& scene, std::string_view class_name, Metric metric, int difficulty);

  std::size_t ValidTruths() const;
  /// The first pass: each truth takes the highest score. Appends those of the true positives.
  void CollectScores(std::vector<double>& scores) const;
  /// The second pass, over results of at least `min_score`: each truth takes the largest overlap.
  void Count(double min_score, MatchCounts& counts) const;

 private:
  // An ignored truth or result can be matched, and the pair then counts for nothing.
  struct Result {
    const ObjectLabel* label = nullptr;
    bool ignored = false;
    bool in_dont_care = false;
  };
  struct Candidate {
    std::size_t result = 0;
    double overlap = 0;
  };
  struct Truth {
    const ObjectLabel* label = nullptr;
    bool ignored = false;
    std::vector<Candidate> candidates;  ///< The results that overlap it enough.
  };

  std::vector<Result> results_;
  std::vector<Truth> truths_;
};

}  // namespace frustum
