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
double PlaceRig(const Rig& rig, World& world, Random& random) {
  const double yaw = random.Normal(0, random.Chance(0.2) ? 0.45 : 0.025);
  const double height = rig.lidar.height + rig.camera.position[2];
  world.world_from_camera.translation() = Vector(0, -height * DrawAbout(random, 1, 0.015), 0);
  world.world_from_camera.linear() = TurnAboutY(yaw) * DrawTilt(0.5, 0.8, random);
  const double yaw_error = random.Normal(0, Radians(0.12));
  world.camera_error = TurnAboutY(yaw_error) * DrawTilt(0.1, 0.1, random);
  // Up to 50 km/h, at ten turns a second.
  world.travel = TurnAboutY(yaw).col(2) * (random.Chance(0.2) ? 0 : random.Uniform(0.3, 1.4));
  return yaw;
}

}  // namespace

World MakeStreet(const Rig& rig, Random& random) {
  World world;
  const StreetPlan plan = DrawStreetPlan(random);
  LayGround(plan, world, random);
  Site site(world, kAhead + PlaceRig(rig, world, random));
  AddVehicles(plan, site, random);
  AddPeople(plan, site, random);
  AddScenery(plan, site, random);
  return world;
}

}  // namespace frustum::sim
