#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "frustum/boxes.hpp"

namespace frustum {

/// An object found in a scene.
struct Instance {
  /// The 2D box that the instance came from. The more the model doubts the 3D box, the more it
  /// lowers this score.
  Detection detection;
  KittiBox box;                     ///< In the camera frame.
  std::size_t detection_index = 0;  ///< The 2D box's index in the list passed to Segment().
};

/// The objects of a scene, and which points belong to them.
struct SceneInstances {
  std::vector<Instance> instances;
  /// One number for each point, in the scan's order: k means `instances[k - 1]`, and 0 background.
  std::vector<std::uint16_t> point_instances;
  /// For each point, the probability that it belongs to its instance. Background points have 0.
  std::vector<float> point_probabilities;
};

}  // namespace frustum
