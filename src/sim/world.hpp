#pragma once

#include <vector>

#include "core/random.hpp"
#include "io/rig.hpp"
#include "sim/body.hpp"

namespace frustum::sim {

/// A street and the rig's place in it. The world has x right, y down and z along the street.
struct World {
  Material road;  ///< The plane y = 0.
  std::vector<Body> bodies;
  /// Pitched and rolled a little, as a vehicle is against the road ahead of it.
  Eigen::Isometry3d world_from_camera = Eigen::Isometry3d::Identity();

  Hit IntersectRoad(const Ray& ray) const {
    if (ray.direction.y() <= 0) return {};
    return {-ray.origin.y() / ray.direction.y(), -Vector::UnitY(), &road};
  }
};

/// Lays out a street with traffic, parked cars, people and scenery, no two of which overlap.
World MakeStreet(const Rig& rig, Random& random);

}  // namespace frustum::sim
