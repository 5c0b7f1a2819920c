#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/object_label.hpp"

namespace frustum {

/// One value each for easy, moderate and hard.
template <typename Value>
using ByDifficulty = std::array<Value, 3>;

struct SceneBoxes {
  std::vector<ObjectLabel> truths;
  std::vector<ObjectLabel> results;
};

/// Average precision in percent, over 11 and 40 recall points.
struct AveragePrecision {
  ByDifficulty<double> r11{};
  ByDifficulty<double> r40{};
};

struct KittiScores {
  ByDifficulty<std::size_t> valid_objects{};
  AveragePrecision image;
  AveragePrecision birds_eye;
  AveragePrecision volume;
  /// Average orientation similarity. Unset when an object of the class has no alpha.
  std::optional<AveragePrecision> orientation;
};

/// With no more valid objects than this, even a perfect result scores under 100.
inline constexpr std::size_t kRecallSteps = 40;

/// The overlap that a match needs: 0.7 for Car, else 0.5.
double MinOverlap(std::string_view class_name);

/// Scores one class by the protocol of the KITTI object benchmark (Geiger et al. 2012).
KittiScores EvaluateKitti(std::span<const SceneBoxes> scenes, std::string_view class_name);

}  // namespace frustum
