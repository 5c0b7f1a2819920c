#pragma once

#include "sim/site.hpp"
#include "sim/street_plan.hpp"

// Fills a street. What comes first has the first claim on a place.

namespace frustum::sim {

/// The furnished stretch of the street, around the rig at z = 0.
inline constexpr double kStreetStart = -30;
inline constexpr double kStreetEnd = 65;
/// The heading of something that faces along the street, away from the rig.
inline constexpr double kAhead = -kPi / 2;

/// Whether `z` is on the street that crosses, if there is one.
inline bool IsInJunction(const StreetPlan& plan, double z) {
  return plan.junction && std::abs(z - *plan.junction) < 8;
}

/// For the wider worlds: roadworks and objects of no known class.
void AddObstacles(const StreetPlan& plan, Site& site, Random& random);
/// Moving, queueing and parked vehicles.
void AddVehicles(const StreetPlan& plan, Site& site, Random& random);
/// Pedestrians, alone and in groups, and cyclists.
void AddPeople(const StreetPlan& plan, Site& site, Random& random);
/// For the wider worlds: people among the vehicles, and bicycles and motorcycles.
void AddStreetLife(const StreetPlan& plan, Site& site, Random& random);
/// Buildings, boundaries, plants and street furniture.
void AddScenery(const StreetPlan& plan, Site& site, Random& random);
/// For a town: crowds, rows of bicycles, lots, and cones.
void AddTownLife(const StreetPlan& plan, Site& site, Random& random);
/// For a town: the many things that look a little like a road user.
void AddTownScenery(const StreetPlan& plan, Site& site, Random& random);

}  // namespace frustum::sim
