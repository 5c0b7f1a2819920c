#include "sim/street_plan.hpp"

#include <algorithm>

#include "sim/models.hpp"

namespace frustum::sim {
namespace {

SidePlan DrawSide(double sign, int lanes, double lane_width, Random& random) {
  SidePlan side{.sign = sign, .lanes = lanes};
  side.road_edge = (lanes + 0.5) * lane_width + random.Uniform(0, 0.8);
  side.pavement = side.road_edge;
  if (const double kind = random.Uniform(); kind < 0.55) {
    side.parking = Parking::kParallel;
    side.pavement += 2;
  } else if (kind < 0.65) {
    side.parking = Parking::kBays;
    side.pavement += 5;
  }
  side.back = side.pavement + random.Uniform(1.2, random.Chance(0.3) ? 7 : 3);
  const double kind = random.Uniform();
  side.frontage = kind < 0.28   ? Frontage::kBuildings
                  : kind < 0.63 ? Frontage::kGardens
                  : kind < 0.88 ? Frontage::kGreen
                                : Frontage::kCarPark;
  return side;
}

// A strip as seen from the road's middle.
struct Band {
  double end = 0;
  double slope = 0;
  Material material;
};

std::vector<Band> DrawBands(const SidePlan& side, const Material& road, Random& random) {
  constexpr double kKerbWidth = 0.05;
  const Material paving{DrawColor(random, 0.25, 0.6, 0.04), random.Uniform(0.33, 0.53)};
  const Material grass{Vector(0.22, 0.3, 0.12) + DrawColor(random, 0, 0.12, 0.05),
                       random.Uniform(0.35, 0.55), 0, random.Uniform(0.03, 0.15)};
  const double camber = random.Normal(-0.008, 0.011);
  // Cars park on the road, half on the pavement, or wholly on it.
  const double kerb = random.Chance(0.65)
                          ? side.pavement
                          : std::lerp(side.road_edge, side.pavement, random.Uniform());
  const double kerb_height = random.Chance(0.3) ? 0.02 : random.Uniform(0.05, 0.15);
  const bool is_green = side.frontage == Frontage::kGreen;
  const bool has_grass = is_green || (side.frontage == Frontage::kGardens && random.Chance(0.5));
  const Material& yard = has_grass ? grass : paving;
  const double bank = is_green ? random.Normal(0.03, 0.12) : random.Normal(0.003, 0.015);
  return {
      {side.road_edge - 0.25, camber, road},
      {side.road_edge - 0.1, camber, random.Chance(0.4) ? Material{{0.8, 0.8, 0.8}, 0.65} : road},
      {kerb, camber, road},
      {kerb + kKerbWidth, kerb_height / kKerbWidth, paving},
      {side.back, random.Normal(0.012, 0.012), random.Chance(0.15) ? grass : paving},
      {side.back + random.Uniform(4, 10), bank, yard},
      {100, random.Normal(0, 0.01), yard}};
}

}  // namespace

StreetPlan DrawStreetPlan(Random& random) {
  StreetPlan plan{.lane_width = random.Uniform(2.8, 3.6), .is_crowded = random.Chance(0.12)};
  const int right = random.Chance(0.2) ? 1 : 0;
  const int left = random.Chance(0.3) ? 0 : random.Chance(0.65) ? 1 : 2 + random.Chance(0.4);
  plan.sides = {DrawSide(1, right, plan.lane_width, random),
                DrawSide(-1, left, plan.lane_width, random)};
  if (random.Chance(0.25)) plan.junction = random.Uniform(12, 38);
  return plan;
}

void LayGround(const StreetPlan& plan, World& world, Random& random) {
  world.road = {DrawColor(random, 0.2, 0.5, 0.02), random.Uniform(0.29, 0.45)};
  world.bend = DrawAbout(random, 0, 1.3e-4);
  for (const SidePlan& side : plan.sides) {
    double start = 0;
    double height = 0;
    for (const Band& band : DrawBands(side, world.road, random)) {
      const double end_height = height + band.slope * (band.end - start);
      world.strips.push_back(side.sign > 0
                                 ? Strip{start, height, band.slope, band.material}
                                 : Strip{-band.end, end_height, -band.slope, band.material});
      start = band.end;
      height = end_height;
    }
  }
  std::ranges::sort(world.strips, {}, &Strip::left);
}

}  // namespace frustum::sim
