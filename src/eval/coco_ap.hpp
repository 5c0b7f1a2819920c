#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/image_objects.hpp"

namespace frustum {

/// COCO's figures, in percent. Each is unset where there is no object to find.
struct CocoScores {
  std::optional<double> ap;  ///< Over the IoU thresholds 0.5, 0.55, ..., 0.95.
  std::optional<double> ap50;
  std::optional<double> ap75;
  std::optional<double> ap_small;  ///< Up to 32 x 32 pixels.
  std::optional<double> ap_medium;
  std::optional<double> ap_large;  ///< From 96 x 96.
  std::optional<double> recall;
};

inline constexpr std::array kCocoFigures{std::pair{"ap", &CocoScores::ap},
                                         std::pair{"ap50", &CocoScores::ap50},
                                         std::pair{"ap75", &CocoScores::ap75},
                                         std::pair{"ap_small", &CocoScores::ap_small},
                                         std::pair{"ap_medium", &CocoScores::ap_medium},
                                         std::pair{"ap_large", &CocoScores::ap_large},
                                         std::pair{"recall", &CocoScores::recall}};

/// COCO's evaluation, image by image. Each class of an image has at most 100 results scored.
class CocoScorer {
 public:
  enum class Shape : bool { kBox, kMask };

  CocoScorer(std::size_t categories, Shape shape) : shape_(shape), classes_(categories) {}

  /// Results of equal score rank in the order in which they are added.
  void Add(std::span<const ImageObject> truths, std::span<const ImageObject> results);

  CocoScores Scores(std::size_t category) const;
  /// The means over the classes that have objects.
  static CocoScores Mean(std::span<const CocoScores> classes);

  static constexpr std::size_t kThresholds = 10;
  static constexpr std::size_t kSizes = 4;  ///< All, small, medium, large.
  enum class Verdict : std::uint8_t { kFalse, kTrue, kIgnored };

 private:
  struct Result {
    double score = 0;
    std::array<std::array<Verdict, kThresholds>, kSizes> verdicts{};
  };
  struct Class {
    std::vector<Result> results;
    std::array<std::size_t, kSizes> truths{};
  };

  void AddClass(Class& tally, std::span<const ImageObject* const> truths,
                std::span<const ImageObject* const> results) const;

  Shape shape_;
  std::vector<Class> classes_;
};

}  // namespace frustum
