#include "geometry/boxes.hpp"
#include "sim/furnish.hpp"
#include "sim/models.hpp"
#include "sim/world.hpp"

namespace frustum::sim {
namespace {

Eigen::Matrix3d DrawTilt(double pitch_deviation, double roll_deviation, Random& random) {
  const double pitch = DrawAbout(random, 0, Radians(pitch_deviation));
  const double roll = DrawAbout(random, 0, Radians(roll_deviation));
  return Eigen::Matrix3d(Eigen::AngleAxisd(pitch, Vector::UnitX()) *
                         Eigen::AngleAxisd(roll, Vector::UnitZ()));
}

// Returns how far it is turned from the street's direction.
double PlaceRig(const SimulatedRig& rig, World& world, Random& random) {
  const double yaw = random.Normal(0, random.Chance(0.2) ? 0.45 : 0.025);
  const double height = rig.lidar.height + rig.camera.position[2];
  world.world_from_camera.translation() = Vector(0, -height * DrawAbout(random, 1, 0.015), 0);
  world.world_from_camera.linear() =
      TurnAboutY(yaw + rig.quirks.view_turn) * DrawTilt(0.5, 0.8, random);
  const double yaw_error = random.Normal(0, Radians(0.12));
  world.camera_error = TurnAboutY(yaw_error) * DrawTilt(0.1, 0.1, random);
  // Up to 50 km/h, at ten turns a second.
  world.travel = TurnAboutY(yaw).col(2) * (random.Chance(0.2) ? 0 : random.Uniform(0.3, 1.4));
  return yaw;
}

void ApplyQuirks(const RigQuirks& quirks, World& world, Random& random) {
  constexpr double kTurnSeconds = 0.1;
  const double error = quirks.calibration_error / Radians(1);
  world.camera_error *= TurnAboutY(random.Normal(0, quirks.calibration_error));
  world.camera_error *= DrawTilt(error, error, random);
  world.camera_shift = world.travel * random.Symmetric(quirks.most_lag / kTurnSeconds);
  if (quirks.is_deskewed) world.travel.setZero();
}

Population DrawPopulation(const SimulatedRig& rig, WorldKind kind, Random& random) {
  const double country = random.Uniform();
  const Country anywhere = country < 0.5    ? Country::kAmerica
                           : country < 0.85 ? Country::kEurope
                                            : Country::kJapan;
  Population population{.kind = kind,
                        .country = rig.quirks.country.value_or(anywhere),
                        .heavy_share = random.Uniform(0.03, 0.4)};
  if (kind == WorldKind::kTown) {
    population.heavy_share /= 2;
    population.focus = 10;
    population.focus_reach = 38;
  }
  if (rig.cameras.size() > 1 || kind == WorldKind::kTown) return population;
  const double ahead = std::cos(rig.quirks.view_turn);
  population.focus = (ahead > 0 ? 22 : 16) * ahead;
  population.focus_reach = 7 + 12 * std::abs(ahead);
  return population;
}

}  // namespace

World MakeStreet(const SimulatedRig& rig, Random& random, WorldKind kind) {
  World world;
  StreetPlan plan = DrawStreetPlan(random);
  LayGround(plan, world, random);
  Site site(world, kAhead + PlaceRig(rig, world, random));
  if (kind != WorldKind::kKitti) {
    ApplyQuirks(rig.quirks, world, random);
    plan.population = DrawPopulation(rig, kind, random);
    if (kind == WorldKind::kTown) {
      world.bend *= random.Chance(0.3) ? 4 : 1;
      AddTownLife(plan, site, random);
    }
    AddObstacles(plan, site, random);
  }
  AddVehicles(plan, site, random);
  AddPeople(plan, site, random);
  if (kind != WorldKind::kKitti) AddStreetLife(plan, site, random);
  AddScenery(plan, site, random);
  if (kind == WorldKind::kTown) AddTownScenery(plan, site, random);
  return world;
}

}  // namespace frustum::sim
