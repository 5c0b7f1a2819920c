#pragma once

#include <Eigen/Geometry>

#include "core/random.hpp"
#include "sim/material.hpp"
#include "sim/population.hpp"

namespace frustum::sim {

/// A vehicle's measures in metres. Heights are above the road.
struct VehicleShape {
  double length = 0;
  double width = 0;  ///< Without the mirrors.
  double height = 0;
  double floor = 0;       ///< The height of the sills' lower edge.
  double waist = 0;       ///< That of the windows' lower edge.
  double nose = 0;        ///< That of the bonnet's front edge.
  double bonnet = 0;      ///< From the front to the windscreen's foot.
  double boot = 0;        ///< From the rear to the rear screen's foot.
  double front_rake = 0;  ///< How far each screen leans in, from the waist to the roof.
  double rear_rake = 0;
  double side_rake = 0;
  double roundness = 0;  ///< Scales the corners' radii and the roof's arch; about 1.
  double wheel_radius = 0;
  bool has_rear_windows = true;
  bool has_bed = false;       ///< Whether the boot is a pickup's.
  Eigen::AlignedBox3d label;  ///< The box that a labeller would draw round it.
};

/// A city car, hatchback, saloon, estate, people carrier or SUV. The style goes with the size. For
/// KITTI's country, the labels' sizes follow those of its train split.
VehicleShape DrawCarShape(Country country, Random& random);
VehicleShape DrawPickupShape(Random& random);
VehicleShape DrawVanShape(Random& random);

Material DrawPaint(Random& random);

}  // namespace frustum::sim
