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

/// Pairs the truths and results of one scene as KITTI does, for one class and metric. The overlaps
/// are found once, for all difficulties. The scene must outlive it.
class SceneMatcher {
 public:
  SceneMatcher(const SceneBoxes& scene, std::string_view class_name, Metric metric);

  std::size_t ValidTruths(int difficulty) const;
  /// The first pass: each truth takes the highest score. Appends those of the true positives.
  void CollectScores(int difficulty, std::vector<double>& scores) const;
  /// The second pass, over results of at least `min_score`: each truth takes the largest overlap.
  void Count(int difficulty, double min_score, MatchCounts& counts) const;

 private:
  // An ignored truth or result can be matched, and the pair then counts for nothing.
  enum class Role : std::uint8_t { kAbsent, kIgnored, kCounted };

  struct Result {
    const KittiLabel* label = nullptr;
    bool is_of_class = false;
    bool in_dont_care = false;
  };
  struct Truth {
    const KittiLabel* label = nullptr;
    bool is_of_class = false;
    /// The results that overlap it enough: the most first, and of equals the earlier.
    std::vector<std::uint32_t> candidates;

    bool Counts(int difficulty) const;
  };

  std::vector<Role> RolesOfResults(int difficulty, double min_score) const;

  std::vector<Result> results_;
  std::vector<Truth> truths_;
};

}  // namespace frustum
