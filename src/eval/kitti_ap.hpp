#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/kitti_label.hpp"

namespace frustum {

/// One value each for easy, moderate and hard.
template <typename Value>
using ByDifficulty = std::array<Value, 3>;

/// The level after those three, which leaves out no object for its height, occlusion or truncation.
inline constexpr int kUnfiltered = 3;

enum class Metric : std::uint8_t { kImage, kBirdsEye, kVolume };

struct SceneBoxes {
  std::vector<KittiLabel> truths;
  std::vector<KittiLabel> results;
};

/// Average precision in percent, over 11 and 40 recall points.
struct AveragePrecision {
  ByDifficulty<double> r11{};
  ByDifficulty<double> r40{};
};

/// The same at one level.
struct LevelAp {
  double r11 = 0;
  double r40 = 0;
};

struct UnfilteredScores {
  std::size_t valid_objects = 0;
  LevelAp image;
  LevelAp birds_eye;
  LevelAp volume;
  std::optional<LevelAp> orientation;
};

struct KittiScores {
  ByDifficulty<std::size_t> valid_objects{};
  AveragePrecision image;
  AveragePrecision birds_eye;
  AveragePrecision volume;
  /// Average orientation similarity. Unset when an object of the class has no alpha.
  std::optional<AveragePrecision> orientation;
  UnfilteredScores unfiltered;
};

/// One class by one metric at one level.
struct PrecisionCurve {
  struct Point {
    double recall = 0;
    double precision = 0;  ///< The best at this recall or a higher one.
  };
  std::size_t valid_objects = 0;
  std::vector<Point> points;  ///< In percent, at each score that the benchmark samples.
  LevelAp ap;
  LevelAp orientation;
};

/// With no more valid objects than this, even a perfect result scores under 100.
inline constexpr std::size_t kRecallSteps = 40;

/// The overlap that a match needs: 0.7 for Car, else 0.5.
double MinOverlap(std::string_view class_name);

/// For easy, moderate, hard and kUnfiltered.
using PrecisionCurves = std::array<PrecisionCurve, kUnfiltered + 1>;

PrecisionCurves MeasurePrecision(std::span<const SceneBoxes> scenes, std::string_view class_name,
                                 Metric metric);

/// Scores one class by the protocol of the KITTI object benchmark (Geiger et al. 2012).
KittiScores EvaluateKitti(std::span<const SceneBoxes> scenes, std::string_view class_name);

}  // namespace frustum
