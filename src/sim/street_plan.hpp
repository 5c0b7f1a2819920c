#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sim/population.hpp"
#include "sim/world.hpp"

namespace frustum::sim {

enum class Parking : std::uint8_t { kNone, kParallel, kBays };
/// What lies behind a pavement.
enum class Frontage : std::uint8_t { kBuildings, kGardens, kGreen, kCarPark };

/// One side of a street. Distances are outwards from the middle of the rig's lane.
struct SidePlan {
  double sign = 1;  ///< Of x: 1 on the right.
  int lanes = 0;    ///< Beside the rig's.
  Parking parking = Parking::kNone;
  Frontage frontage = Frontage::kBuildings;
  double road_edge = 0;  ///< Where the lanes end and the parking starts.
  double pavement = 0;   ///< Where the parking ends and the pavement starts.
  double back = 0;       ///< Where the pavement ends and the frontage starts.
};

struct StreetPlan {
  double lane_width = 0;
  std::array<SidePlan, 2> sides;   ///< Right, then left.
  std::optional<double> junction;  ///< The z at which another street crosses.
  bool is_crowded = false;         ///< With people, as a shopping street is.
  Population population;
};

StreetPlan DrawStreetPlan(Random& random);

/// Gives a world the plan's ground: a cambered road, kerbs, pavements and verges.
void LayGround(const StreetPlan& plan, World& world, Random& random);

}  // namespace frustum::sim
