#include <cmath>

#include "sim/furnish.hpp"
#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// On one side of the street, and mostly where the cameras see it well.
struct Spot {
  Spot(const StreetPlan& plan, Random& random)
      : side(plan.sides.at(random.Index(2))),
        z(plan.population.focus + plan.population.focus_reach * random.Symmetric(1)) {}

  const SidePlan& side;
  double z;
};

// A line of things, along the street or slanting across a lane. Barriers stand end to end.
void AddWorksLine(const StreetPlan& plan, bool has_barriers, Site& site, Random& random) {
  const Spot spot(plan, random);
  Eigen::Vector2d at(spot.side.sign * random.Uniform(1.4, spot.side.pavement + 0.5), spot.z - 4);
  const double heading = kAhead + random.Normal(0, random.Chance(0.6) ? 0.03 : 0.6);
  const Eigen::Vector2d direction(std::cos(heading), -std::sin(heading));
  const double gap = has_barriers ? LogUniform(random, 0.02, 1) : LogUniform(random, 0.4, 5);
  const std::uint64_t make = random.Bits();
  const bool are_alike = random.Chance(0.7);
  for (std::size_t count = 1 + random.Index(7); count > 0; --count) {
    Random own({are_alike ? make : random.Bits()});
    Body body = has_barriers ? MakeBarrier(own) : MakeCone(own);
    const Eigen::Vector2d half_step = (body.LabelBox().length + gap) / 2 * direction;
    at += half_step;
    site.Squeeze(std::move(body), at.x() + random.Normal(0, 0.04), at.y(), heading);
    at += half_step;
  }
}

void AddRack(const StreetPlan& plan, Site& site, Random& random) {
  const Spot spot(plan, random);
  const bool has_motors = random.Chance(0.5);
  const double x = spot.side.sign * random.Uniform(spot.side.road_edge, spot.side.back);
  const double heading = random.Chance(0.5) ? random.Normal(0, 0.3) : random.Symmetric(kPi);
  double z = spot.z;
  for (std::size_t count = 1 + random.Index(4); count > 0; --count) {
    const double turn = random.Normal(0, 0.08);
    site.Squeeze(has_motors ? MakeMotorcycle(false, random) : MakeBicycle(true, random), x, z,
                 heading + turn);
    z += random.Uniform(0.7, 1.5);
  }
}

void AddTwoWheeler(const StreetPlan& plan, Site& site, Random& random) {
  const Spot spot(plan, random);
  const double x = spot.side.sign * random.Uniform(0, spot.side.pavement);
  const double heading = random.Chance(0.7) ? spot.side.sign * kAhead : random.Symmetric(kPi);
  site.Stand(random.Chance(0.5) ? MakeMotorcycle(true, random) : MakeCyclist(random), x, spot.z,
             heading);
}

// Among the parked cars, where most such places are taken, or on the pavement.
void AddBystander(const StreetPlan& plan, Site& site, Random& random) {
  const Spot spot(plan, random);
  const double out = random.Uniform(spot.side.road_edge - 0.8,
                                    random.Chance(0.6) ? spot.side.pavement + 0.6 : spot.side.back);
  const double heading = random.Symmetric(kPi);
  site.Squeeze(MakePedestrian(random), spot.side.sign * out, spot.z, heading);
}

void AddOddity(const StreetPlan& plan, Site& site, Random& random) {
  const Spot spot(plan, random);
  Body body =
      plan.population.kind == WorldKind::kNovel ? MakeNovelty(random) : MakeOddShape(random);
  const bool is_long = body.LabelBox().length > 6;
  const double x = spot.side.sign * random.Uniform(0, spot.side.back + 2);
  const double heading =
      random.Chance(is_long ? 0.85 : 0.4) ? random.Normal(kAhead, 0.04) : random.Symmetric(kPi);
  site.Park(std::move(body), x, spot.z + (is_long ? random.Uniform(0, plan.population.focus) : 0),
            heading);
}

}  // namespace

void AddObstacles(const StreetPlan& plan, Site& site, Random& random) {
  if (plan.population.kind != WorldKind::kTown) {
    for (std::size_t i = random.Index(4); i > 0; --i) AddOddity(plan, site, random);
  }
  if (random.Chance(0.35)) AddWorksLine(plan, /*has_barriers=*/false, site, random);
  if (random.Chance(0.25)) AddWorksLine(plan, /*has_barriers=*/true, site, random);
}

void AddStreetLife(const StreetPlan& plan, Site& site, Random& random) {
  for (std::size_t i = random.Index(5); i > 0; --i) AddBystander(plan, site, random);
  if (random.Chance(0.5)) AddTwoWheeler(plan, site, random);
  if (random.Chance(0.4)) AddRack(plan, site, random);
  if (random.Chance(0.15)) AddWorksLine(plan, /*has_barriers=*/false, site, random);
}

}  // namespace frustum::sim
