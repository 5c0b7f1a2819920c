#include <cmath>

#include "sim/furnish.hpp"
#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// A point (x, z) of the street, between two distances from the road's middle.
Eigen::Vector2d DrawPlace(const SidePlan& side, double from, double to, Random& random) {
  return {side.sign * random.Uniform(from, to), random.Uniform(kStreetStart, kStreetEnd - 10)};
}

// The direction (x, z) that something of this heading faces.
Eigen::Vector2d Facing(double heading) { return {std::cos(heading), -std::sin(heading)}; }

// Along or across the street, or else any way.
double DrawSquareHeading(double square_share, Random& random) {
  if (!random.Chance(square_share)) return random.Symmetric(kPi);
  return static_cast<double>(random.Index(4)) * kPi / 2;
}

// People who wait or walk shoulder to shoulder.
void AddCrowd(const SidePlan& side, Site& site, Random& random) {
  const Eigen::Vector2d middle =
      DrawPlace(side, random.Chance(0.25) ? 0 : side.pavement, side.back + 1, random);
  const int people = static_cast<int>(LogUniform(random, 2, 18));
  const double reach = std::sqrt(people) * random.Uniform(0.35, 0.9);
  const double heading = random.Symmetric(kPi);
  const double disorder = random.Chance(0.5) ? 0.2 : kPi;
  for (int k = 0; k < people; ++k) {
    const Vector shift{random.Symmetric(reach), random.Symmetric(reach),
                       random.Symmetric(disorder)};
    site.Squeeze(MakePedestrian(random), middle.x() + shift[0], middle.y() + shift[1],
                 heading + shift[2]);
  }
}

// Their handlebars overlap, so only their wheels need room.
void AddBicycleRow(const SidePlan& side, Site& site, Random& random) {
  Eigen::Vector2d at = DrawPlace(side, side.pavement - 1, side.back + 2, random);
  const double along = random.Chance(0.8) ? kAhead : random.Symmetric(kPi);
  const double slant = random.Chance(0.6) ? kPi / 2 : random.Uniform(0.7, 2.4);
  const double pitch = random.Uniform(0.45, 0.9) / std::sin(slant);
  const double motor_share = random.Chance(0.2) ? 0.8 : 0.05;
  for (int count = static_cast<int>(LogUniform(random, 2, 22)); count > 0; --count) {
    const bool has_motor = random.Chance(motor_share);
    at += (has_motor ? 1.6 : 1) * pitch * random.Uniform(0.9, 1.2) * Facing(along);
    if (random.Chance(0.15)) continue;
    const double heading = random.Normal(along + slant, 0.1);
    const Eigen::Vector2d place = at + random.Normal(0, 0.12) * Facing(heading);
    site.Plant(has_motor ? MakeMotorcycle(false, random) : MakeBicycle(true, random), place.x(),
               place.y(), heading + (random.Chance(0.2) ? kPi : 0), /*room=*/0.05);
  }
}

// Rows of bays at any angle to the street.
void AddLot(const StreetPlan& plan, const SidePlan& side, Site& site, Random& random) {
  const Eigen::Vector2d corner = DrawPlace(side, side.back + 6, side.back + 16, random);
  const double along = DrawSquareHeading(0.6, random);
  const double slant = random.Chance(0.6) ? kPi / 2 : random.Uniform(0.8, 1.2);
  const double occupancy = random.Uniform(0.4, 1);
  for (const double depth : {0.0, 5.3, 17.0}) {
    for (int bay = -5; bay <= 5; ++bay) {
      const Eigen::Vector2d at = corner + bay * 2.6 / std::sin(slant) * Facing(along) +
                                 random.Normal(depth, 0.25) * Facing(along + kPi / 2);
      if (side.sign * at.x() < side.back + 2 || !random.Chance(occupancy)) continue;
      const double heading = random.Normal(along + slant, 0.03);
      site.Park(plan.population.DrawVehicle(/*has_room=*/false, random), at.x(), at.y(),
                heading + (random.Chance(0.4) ? kPi : 0));
    }
  }
}

void AddLooseCones(const SidePlan& side, Site& site, Random& random) {
  const Eigen::Vector2d middle = DrawPlace(side, 1.5, side.back, random);
  const std::uint64_t make = random.Bits();
  for (std::size_t count = 1 + random.Index(5); count > 0; --count) {
    Random own({make});
    const Eigen::Vector2d at = middle + Eigen::Vector2d{random.Symmetric(1), random.Symmetric(5)};
    site.Squeeze(MakeCone(own), at.x(), at.y(), random.Symmetric(kPi));
  }
}

// Data sets count these among the vehicles.
Body MakeWorksVehicle(Random& random) {
  Body body = MakeNovelty(random);
  if (body.ClassName() != "Tractor" && body.ClassName() != "Forklift") body = MakeTrailer(random);
  return body;
}

void AddWorksVehicle(const SidePlan& side, Site& site, Random& random) {
  const Eigen::Vector2d at = DrawPlace(side, side.road_edge, side.back + 6, random);
  const double heading = DrawSquareHeading(0.7, random);
  site.Park(MakeWorksVehicle(random), at.x(), at.y(), heading);
}

Body MakeJunk(Random& random) {
  Body body = MakeOddShape(random);
  while (body.Bounds().sizes().x() > 2.2) body = MakeOddShape(random);
  body.Rename("");
  return body;
}

// Cones often stand right against the thing that they warn of.
void AddGuardedThing(const StreetPlan& plan, const SidePlan& side, Site& site, Random& random) {
  const double kind = random.Uniform();
  Body body = kind < 0.3   ? plan.population.DrawVehicle(/*has_room=*/true, random)
              : kind < 0.5 ? MakeWorksVehicle(random)
                           : MakeJunk(random);
  const Eigen::Vector2d half =
      Eigen::Vector2d(body.Bounds().sizes().x(), body.Bounds().sizes().z()) / 2;
  const Eigen::Vector2d at = DrawPlace(side, side.road_edge - 1, side.back, random);
  const double heading = DrawSquareHeading(0.7, random);
  site.Stand(std::move(body), at.x(), at.y(), heading);
  const std::uint64_t make = random.Bits();
  for (std::size_t count = 1 + random.Index(4); count > 0; --count) {
    Eigen::Vector2d offset =
        half.cwiseProduct(Eigen::Vector2d{random.Symmetric(1), random.Symmetric(1)});
    const int axis = random.Chance(0.5) ? 0 : 1;
    offset[axis] = std::copysign(half[axis] + LogUniform(random, 0.2, 1), offset[axis]);
    const Eigen::Vector2d place =
        at + offset.x() * Facing(heading) + offset.y() * Facing(heading + kPi / 2);
    Random own({make});
    site.Squeeze(MakeCone(own), place.x(), place.y(), random.Symmetric(kPi));
  }
}

Body MakeShortBoundary(Random& random) { return MakeBoundary(LogUniform(random, 1, 9), random); }

Body MakeHouse(Random& random) { return MakeBuilding(random.Uniform(5, 12), random); }

// Up to `most` things or rows of like things, between two distances from the road's middle.
struct Sprinkling {
  Body (*make)(Random&);
  double most;
  double from;
  double to;
  double row_share = 0;
  bool needs_only_trunk = false;
};

void Sprinkle(const Sprinkling& things, const SidePlan& side, Site& site, Random& random) {
  for (int count = static_cast<int>(random.Uniform(0, things.most + 1)); count > 0; --count) {
    Eigen::Vector2d at = DrawPlace(side, things.from, things.to, random);
    const Body body = things.make(random);
    const double heading = DrawSquareHeading(0.75, random);
    const double step = body.Bounds().sizes().x() + LogUniform(random, 0.1, 4);
    for (std::size_t copies = random.Chance(things.row_share) ? 2 + random.Index(6) : 1; copies > 0;
         --copies) {
      things.needs_only_trunk ? site.Plant(body, at.x(), at.y(), heading)
                              : site.Squeeze(body, at.x(), at.y(), heading);
      at.y() += step;
    }
  }
}

}  // namespace

void AddTownLife(const StreetPlan& plan, Site& site, Random& random) {
  const bool has_bicycles = random.Chance(0.2);
  for (const SidePlan& side : plan.sides) {
    for (std::size_t k = random.Index(plan.is_crowded ? 6 : 2); k > 0; --k)
      AddCrowd(side, site, random);
    for (std::size_t k = has_bicycles ? random.Index(5) : 0; k > 0; --k)
      AddBicycleRow(side, site, random);
    if (random.Chance(0.12)) AddLot(plan, side, site, random);
    for (std::size_t k = random.Index(3); k > 0; --k) AddLooseCones(side, site, random);
    if (random.Chance(0.1)) AddWorksVehicle(side, site, random);
    for (std::size_t k = random.Index(4); k > 0; --k) AddGuardedThing(plan, side, site, random);
  }
}

void AddTownScenery(const StreetPlan& plan, Site& site, Random& random) {
  const double density = LogUniform(random, 0.3, 1.6);
  for (const SidePlan& side : plan.sides) {
    const double kerb = side.pavement + 0.2;
    const double yard = side.back + 14;
    for (Sprinkling things : {Sprinkling{MakeHouse, 3, side.back + 5, yard + 8},
                              Sprinkling{MakeStructure, 8, side.back - 0.5, yard},
                              Sprinkling{MakeShortBoundary, 8, side.back, yard},
                              Sprinkling{MakePost, 14, kerb, kerb + 0.6, 0.2, true},
                              Sprinkling{MakePost, 10, kerb, yard, 0.1, true},
                              Sprinkling{MakePost, 1, 2, kerb, 0.2, true},  // On a traffic island.
                              Sprinkling{MakeFixture, 14, kerb, side.back + 1, 0.2},
                              Sprinkling{MakeFixture, 8, side.road_edge, yard, 0.2},
                              Sprinkling{MakeJunk, 6, kerb, yard},
                              Sprinkling{MakeSpreadingTree, 5, kerb, kerb + 1.5, 0.2, true},
                              Sprinkling{MakeSpreadingTree, 6, side.back, yard, 0, true},
                              Sprinkling{MakePlant, 8, kerb, side.back, 0.15},
                              Sprinkling{MakePlant, 16, side.back - 0.5, side.back + 3, 0.15, true},
                              Sprinkling{MakePlant, 16, side.back, yard, 0.15}}) {
      things.most *= density;
      Sprinkle(things, side, site, random);
    }
  }
}

}  // namespace frustum::sim
