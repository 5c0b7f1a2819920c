#pragma once

#include <cstdint>
#include <vector>

#include "frustum/boxes.hpp"

namespace frustum {

/// An object found in a scene.
struct Instance {
  /// The 2D box that it came from. The score is lowered as far as the 3D box is in doubt.
  Detection detection;
  Box3d box;  ///< In the camera frame.
};

/// The objects of a scene, and which points belong to them.
struct SceneInstances {
  std::vector<Instance> instances;
  /// For each point of the scan, in its order: k for `instances[k - 1]`, 0 for background.
  std::vector<std::uint16_t> point_instances;
};

}  // namespace frustum
