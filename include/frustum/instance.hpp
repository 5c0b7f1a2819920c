#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "frustum/boxes.hpp"

namespace frustum {

/// An object found in a scene.
struct Instance {
  /// The 2D box that it came from. The score is lowered as far as the 3D box is in doubt.
  Detection detection;
  Box3d box;                        ///< In the camera frame.
  std::size_t detection_index = 0;  ///< The place of that 2D box among those given.
};

/// The objects of a scene, and which points belong to them.
struct SceneInstances {
  std::vector<Instance> instances;
  /// For each point of the scan, in its order: k for `instances[k - 1]`, 0 for background.
  std::vector<std::uint16_t> point_instances;
  /// For each point, the probability that it is on its instance; 0 for background.
  std::vector<float> point_probabilities;
};

}  // namespace frustum
