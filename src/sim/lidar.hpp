#pragma once

#include <cstdint>

#include "frustum/scan.hpp"
#include "sim/rig.hpp"
#include "sim/world.hpp"

namespace frustum::sim {

enum class Coverage : std::uint8_t {
  kFullTurn,
  kCameraView,  ///< That of the one camera of KITTI's layout.
  kHalfView,    ///< Within the rig's `half_view`.
};

/// The azimuth on either side beyond which the camera sees nothing.
double HalfView(const CameraModel& camera);

/// Casts the LiDAR's beams into the world, and returns their returns beam by beam. Those within the
/// camera's view are the same for either coverage.
Scan CastBeams(const World& world, const SimulatedRig& rig, Coverage coverage, Random& random);

}  // namespace frustum::sim
