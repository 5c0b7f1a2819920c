#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/frustum.hpp"
#include "core/kitti_box.hpp"
#include "eval/kitti_ap.hpp"
#include "eval/object_scores.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// The figures of one labelled object.
struct ObjectEvaluation {
  std::string scene;
  std::size_t label = 0;  ///< Its place among the scene's labels, from 1.
  int class_index = 0;
  KittiBox true_box;  ///< In the level frame.
  ObjectScores scores;
  std::size_t result = 0;  ///< The line of its result, from 1; 0 if it has none.
  int occlusion = -1;
  std::size_t points = 0;  ///< Those of its frustum that are on it.

  /// From the camera, along the ground, in metres.
  double Range() const {
    return std::hypot(true_box.bottom_center.x(), true_box.bottom_center.z());
  }
};

/// Which result of its class is an object's.
enum class Pairing : bool {
  kSameBox,  ///< The first that repeats its 2D box.
  /// In order of score, each result takes the free object that its 2D box overlaps most, by an IoU
  /// of at least kMinPairingOverlap.
  kOverlap,
};

inline constexpr double kMinPairingOverlap = 0.5;

struct ObjectOptions {
  std::span<const std::string> classes;
  Pairing pairing = Pairing::kSameBox;
  double near_clip = kDefaultNearClip;
};

/// Whether there are results, and each repeats the class and the 2D box of a label.
bool RepeatTrueBoxes(std::span<const SceneBoxes> scenes);

/// Scores the objects that FindTrueObject() counts. `point_instances` has an entry for each point.
std::vector<ObjectEvaluation> ScoreObjects(const Frame& scene, const SceneBoxes& boxes,
                                           std::span<const std::uint16_t> point_instances,
                                           const ObjectOptions& options);

}  // namespace frustum
