#pragma once

#include "core/random.hpp"
#include "sim/rig.hpp"

namespace frustum::sim {

/// The same sensors as a drive's rig, whose one camera is that of KITTI's layout.
SimulatedRig WithMountedCamera(SimulatedRig rig);

/// Gives the rig any LiDAR, at the height of anything from a small robot to a truck.
void DrawLidar(SimulatedRig& rig, Random& random);

/// A drive's rig with one camera. It has any LiDAR, on anything
/// from a small robot to a truck, and a camera that may look aside or down, or be a fisheye.
SimulatedRig DrawRig(Random& random, const std::optional<LidarModel>& lidar = {});

}  // namespace frustum::sim
