#pragma once

#include <vector>

#include "core/random.hpp"
#include "sim/body.hpp"
#include "sim/population.hpp"
#include "sim/rig.hpp"

namespace frustum::sim {

/// A band of ground along the street, such as a lane, a kerb's face or a bank. It reaches to the
/// next strip; the first and last have no outer end.
struct Strip {
  double left = 0;    ///< The x at which it starts.
  double height = 0;  ///< There.
  double slope = 0;   ///< Its rise for a metre of x.
  Material material;
};

/// A street and the rig's place in it. The world has x right, y down and z along the street.
struct World {
  Material road;              ///< Without strips, the ground is flat across and all of this.
  std::vector<Strip> strips;  ///< From left to right, each joining the next.
  double bend = 0;            ///< The ground rises by bend z^2: a dip, or below 0 a crest.
  std::vector<Body> bodies;
  /// Where the calibration has the camera: pitched and rolled a little, as a vehicle is.
  Eigen::Isometry3d world_from_camera = Eigen::Isometry3d::Identity();
  /// How the camera is truly turned against that.
  Eigen::Matrix3d camera_error = Eigen::Matrix3d::Identity();
  /// How far the camera has moved on by the time that it fires.
  Vector camera_shift = Vector::Zero();
  /// How far the rig moves in one turn of the LiDAR, which faces ahead when the photo is taken.
  Vector travel = Vector::Zero();

  /// Upwards, so the ground is at y = -GroundHeight().
  double GroundHeight(double x, double z) const;
  Hit IntersectRoad(const Ray& ray) const;
  /// How far the rig is from its place in the photo when the LiDAR faces `azimuth`, in [-pi, pi].
  Vector TravelAt(double azimuth) const { return travel * (-azimuth / (2 * kPi)); }
};

/// Lays out a street with traffic, parked cars, people and scenery. No labelled body overlaps
/// another.
World MakeStreet(const SimulatedRig& rig, Random& random, WorldKind kind = WorldKind::kKitti);

}  // namespace frustum::sim
