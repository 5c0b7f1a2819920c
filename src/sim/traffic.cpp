#include <cmath>

#include "sim/furnish.hpp"

namespace frustum::sim {
namespace {

// Places along a line.
struct Row {
  Eigen::Vector2d start;  // x and z.
  Eigen::Vector2d direction{0, 1};
  double length = kStreetEnd - kStreetStart;
  double heading = kAhead;
  double reversed_share = 0;
  double spacing = 0;  // The least, from one place to the next.
  double slack = 0;    // The most that is added to that.
  double occupancy = 1;
  bool avoids_junction = false;
};

// The spacing of a row is for vehicles of this length.
constexpr double kUsualLength = 4.4;

void Fill(const Row& row, const StreetPlan& plan, Site& site, Random& random) {
  const double untidiness = random.Uniform(0.01, 0.05);
  double along = random.Uniform(0, row.spacing + row.slack);
  while (along < row.length) {
    Eigen::Vector2d at = row.start + along * row.direction +
                         Eigen::Vector2d{random.Normal(0, 0.18), random.Normal(0, 0.18)};
    along += row.spacing + random.Uniform(0, row.slack);
    if (!random.Chance(row.occupancy) || (row.avoids_junction && IsInJunction(plan, at.y())))
      continue;
    const double heading = row.heading + (random.Chance(row.reversed_share) ? kPi : 0);
    const double turn = random.Normal(0, untidiness);
    const bool makes_room = plan.population.IsWide() && row.spacing > kUsualLength;
    // Fewer heavy vehicles park than drive.
    Body vehicle = plan.population.DrawVehicle(
        makes_room && (!row.avoids_junction || random.Chance(0.4)), random);
    if (makes_room) {
      const double extra = std::max(0.0, vehicle.LabelBox().length - kUsualLength);
      at += extra / 2 * row.direction;
      along += extra;
    }
    site.Park(std::move(vehicle), at.x(), at.y(), heading + turn);
  }
}

// Flowing, or now and then a queue.
Row Lane(const Eigen::Vector2d& start, double heading, Random& random) {
  const bool is_queue = random.Chance(0.1);
  return {.start = start,
          .heading = heading,
          .spacing = 5.5,
          .slack = is_queue ? 4.0 : 45.0,
          .occupancy = is_queue ? 0.9 : 0.55};
}

Row Bays(double x, double turn, Random& random) {
  return {.start = {x, kStreetStart},
          .heading = kAhead + turn,
          .reversed_share = 0.35,
          .spacing = 2.35 / std::abs(std::sin(turn)),
          .slack = 0.5,
          .occupancy = random.Uniform(0.15, 0.8),
          .avoids_junction = true};
}

void AddParkedVehicles(const StreetPlan& plan, const SidePlan& side, Site& site, Random& random) {
  const double x = side.sign * (side.road_edge + side.pavement) / 2;
  if (side.parking == Parking::kParallel) {
    Fill({.start = {x, kStreetStart},
          .heading = side.sign * kAhead,
          .reversed_share = side.sign > 0 ? 0.12 : 0.2,
          .spacing = 4.9,
          .slack = 1.6,
          .occupancy = random.Uniform(0.2, 0.95),
          .avoids_junction = true},
         plan, site, random);
  } else if (side.parking == Parking::kBays) {
    const double turn = random.Chance(0.6) ? kPi / 2 : random.Uniform(0.7, 2.4);
    Fill(Bays(x, turn, random), plan, site, random);
  }

  if (side.frontage == Frontage::kCarPark) {
    const double turn = random.Chance(0.6) ? kPi / 2 : random.Uniform(0.6, 2.5);
    for (const double depth : {3.0, 13.0}) {
      Fill(Bays(side.sign * (side.back + depth), turn, random), plan, site, random);
    }
  } else if (side.frontage == Frontage::kGardens) {  // On driveways.
    Row row = Bays(side.sign * (side.back + 2.8), kPi / 2, random);
    row.occupancy = 0.05;
    Fill(row, plan, site, random);
  }
}

void AddCrossTraffic(const StreetPlan& plan, double z, Site& site, Random& random) {
  const double skew = random.Normal(0, 0.25);
  const Eigen::Vector2d direction(std::cos(skew), -std::sin(skew));
  for (const double way : {-1, 1}) {
    Row row =
        Lane(Eigen::Vector2d(0, z - 2 * way) - 35 * direction, skew + (way > 0 ? 0 : kPi), random);
    row.direction = direction;
    row.length = 70;
    row.slack /= 1.5;
    Fill(row, plan, site, random);
  }
  if (random.Chance(0.6)) {  // One that is turning.
    const Eigen::Vector3d pose{random.Symmetric(7), z + random.Symmetric(6), random.Symmetric(kPi)};
    site.Park(plan.population.DrawVehicle(/*has_room=*/true, random), pose[0], pose[1], pose[2]);
  }
}

}  // namespace

void AddVehicles(const StreetPlan& plan, Site& site, Random& random) {
  if (plan.junction) AddCrossTraffic(plan, *plan.junction, site, random);
  Fill(Lane({0, kStreetStart}, kAhead, random), plan, site, random);
  for (const SidePlan& side : plan.sides) {
    for (int lane = 1; lane <= side.lanes; ++lane) {
      const double heading = side.sign > 0 || random.Chance(0.12) ? kAhead : -kAhead;
      Fill(Lane({side.sign * lane * plan.lane_width, kStreetStart}, heading, random), plan, site,
           random);
    }
    AddParkedVehicles(plan, side, site, random);
  }
}

}  // namespace frustum::sim
