#pragma once

#include "propose/proposer.hpp"

// A camera often sees the bonnet or the roof of the vehicle that carries it, and detectors take
// that for a car. The corner of a car close by can have just such a 2D box, so the LiDAR decides.

namespace frustum {

/// Fills in the origin's `bonnet_strips` if its 2D box is a vehicle's, is wide and flat, lies along
/// the image's lower edge, and is below the horizon.
void NoteBonnet(const Frustum& frustum, const Detection& upright, const Box2d& image,
                FrustumOrigin& origin);

/// Another vehicle has points above the road across at least half of the width of its 2D box, and
/// its 3D box is not under the camera.
bool IsOwnVehicle(const FrustumOrigin& origin, std::span<const float> foreground,
                  const LidarBox& box);

}  // namespace frustum
