#include <cmath>

#include "sim/furnish.hpp"
#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// Mostly where the camera sees it well.
double DrawPersonZ(Random& random) {
  return random.Chance(0.8) ? random.Uniform(4, random.Uniform(18, 40))
                            : random.Uniform(kStreetStart, kStreetEnd);
}

double DrawWay(double along_share, Random& random) {
  if (!random.Chance(along_share)) return random.Symmetric(kPi);
  const double way = random.Chance(0.55) ? kAhead : -kAhead;
  return random.Normal(way, 0.1);
}

void AddGroup(const StreetPlan& plan, Site& site, Random& random) {
  const SidePlan& side = plan.sides.at(random.Index(2));
  const bool is_on_road = random.Chance(plan.is_crowded ? 0.45 : 0.2);
  const double out = is_on_road ? random.Uniform(0, side.pavement)
                                : random.Uniform(side.pavement + 0.3, side.back - 0.3);
  Eigen::Vector2d at(side.sign * out, DrawPersonZ(random));
  const double heading =
      is_on_road && random.Chance(0.5) ? DrawWay(1, random) + kPi / 2 : DrawWay(0.6, random);
  for (int member = 0; member < 5; ++member) {
    const double turn = random.Normal(0, 0.15);
    site.Stand(MakePedestrian(random), at.x(), at.y(), heading + turn);
    if (!random.Chance(plan.is_crowded ? 0.5 : 0.25)) break;
    at += random.Uniform(0.8, 1.2) * Eigen::Vector2d(std::sin(heading), std::cos(heading));
    at.y() += random.Symmetric(0.4);
  }
}

void AddCyclist(const StreetPlan& plan, Site& site, Random& random) {
  const SidePlan& side = plan.sides.at(random.Chance(0.6) ? 0 : 1);
  const double out = random.Chance(0.6) ? side.road_edge - random.Uniform(0.3, 1.2)
                                        : random.Uniform(0, side.back - 0.4);
  const double z = DrawPersonZ(random) + 1;
  const double heading = DrawWay(0.68, random);
  site.Stand(MakeCyclist(random), side.sign * out, z, heading);
}

// Up to `most` things, between two distances from the road's middle.
struct Scatter {
  Body (*make)(Random&);
  std::size_t most;
  double from;
  double to;
};

void AddScattered(const StreetPlan& plan, const SidePlan& side, Site& site, Random& random) {
  const bool is_green = side.frontage == Frontage::kGreen;
  const double kerb = side.parking == Parking::kNone ? side.pavement + 0.3 : side.pavement - 0.6;
  for (const Scatter& things :
       {Scatter{MakePole, 12, side.pavement + 0.1, side.pavement + 0.7},
        Scatter{MakeTree, 7, kerb, side.pavement + 1.2},
        Scatter{MakeTree, is_green ? 24U : 8U, side.back, side.back + 20},
        Scatter{MakeBush, is_green ? 30U : 12U, side.back, side.back + 7},
        Scatter{MakeBush, 3, kerb, side.back}, Scatter{MakeClutter, 9, kerb, side.back + 1},
        Scatter{[](Random& own) { return MakeBicycle(/*is_labelled=*/false, own); },
                plan.population.IsWide() ? 0U : 4U, side.pavement, side.back}}) {
    for (std::size_t count = random.Index(things.most + 1); count > 0; --count) {
      const double x = side.sign * random.Uniform(things.from, things.to);
      const double z = random.Uniform(kStreetStart, kStreetEnd + 10);
      const double heading = DrawWay(0.75, random);
      if (IsInJunction(plan, z) && random.Chance(0.7)) continue;
      if (things.make == MakeTree || things.make == MakePole) {
        site.Plant(things.make(random), x, z, heading);
      } else {
        site.Stand(things.make(random), x, z, heading);
      }
    }
  }
}

// Things of some length, one after another, with their near faces `out` from the road's middle.
struct Line {
  Body (*make)(double length, Random&);
  double shortest;
  double out;
  double raggedness;
  double gap;
};

void AddLine(const Line& line, const StreetPlan& plan, double sign, Site& site, Random& random) {
  double z = kStreetStart - random.Uniform(0, 10);
  while (z < kStreetEnd + 25) {
    const double length = line.shortest * random.Uniform(1, 2.5);
    Body body = line.make(length, random);
    const double out = line.out + body.Bounds().max().z() + random.Uniform(0, line.raggedness);
    if (!IsInJunction(plan, z) && !IsInJunction(plan, z + length / 2) &&
        !IsInJunction(plan, z + length)) {
      site.Stand(std::move(body), sign * out, z + length / 2, kAhead);
    }
    z += length + 0.2 + random.Uniform(0, random.Uniform(0, line.gap));
  }
}

}  // namespace

void AddPeople(const StreetPlan& plan, Site& site, Random& random) {
  const std::size_t groups = plan.is_crowded ? 3 + random.Index(8) : random.Index(4);
  for (std::size_t i = 0; i < groups; ++i) AddGroup(plan, site, random);
  for (std::size_t i = random.Index(5); i > 0; --i) AddCyclist(plan, site, random);
}

void AddScenery(const StreetPlan& plan, Site& site, Random& random) {
  for (const SidePlan& side : plan.sides) {
    const bool is_built_up = side.frontage == Frontage::kBuildings;
    if (side.frontage == Frontage::kGardens || (!is_built_up && random.Chance(0.35))) {
      AddLine({MakeBoundary, 4, side.back, 0.2, 7}, plan, side.sign, site, random);
    }
    const double set_back = is_built_up                           ? 0
                            : side.frontage == Frontage::kGardens ? random.Uniform(3, 7)
                                                                  : random.Uniform(17, 30);
    AddLine(
        {MakeBuilding, 8, side.back + set_back, is_built_up ? 0.8 : 4, is_built_up ? 4.0 : 20.0},
        plan, side.sign, site, random);
    AddScattered(plan, side, site, random);
  }
  if (random.Chance(0.5)) {  // The street ends or turns.
    const double z = kStreetEnd + random.Uniform(8, 20);
    site.Plant(MakeBuilding(30, random), 0, z, 0);
  }
}

}  // namespace frustum::sim
