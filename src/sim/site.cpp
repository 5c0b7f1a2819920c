#include "sim/site.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"

namespace frustum::sim {
namespace {

constexpr double kClearance = 0.15;

}  // namespace

Site::Site(World& world, double rig_heading)
    : world_(world),
      footprints_{{.length = 6, .width = 2.2, .height = 1, .heading = rig_heading}} {}

void Site::Stand(Body body, double x, double z, double heading) {
  body.Place({x, -world_.GroundHeight(x, z), z}, heading);
  const KittiBox footprint = body.LabelBox();
  AddIfFree(std::move(body), footprint);
}

void Site::Squeeze(Body body, double x, double z, double heading) {
  body.Place({x, -world_.GroundHeight(x, z), z}, heading);
  KittiBox footprint = body.LabelBox();
  // The others' footprints have grown by the clearance.
  footprint.length = std::max(0.05, footprint.length - 2 * kClearance);
  footprint.width = std::max(0.05, footprint.width - 2 * kClearance);
  AddIfFree(std::move(body), footprint);
}

void Site::Park(Body body, double x, double z, double heading) {
  const double wheelbase = 0.62 * body.Bounds().sizes().x();
  const double track = 0.75 * body.Bounds().sizes().z();
  const Eigen::Matrix3d axes = TurnAboutY(heading);
  double height = 0;
  double pitch = 0;
  double roll = 0;
  for (const double end : {-1, 1}) {
    for (const double side : {-1, 1}) {
      const Vector wheel = axes * Vector(end * wheelbase / 2, 0, side * track / 2);
      const double ground = world_.GroundHeight(x + wheel.x(), z + wheel.z());
      height += ground / 4;
      pitch += end * ground / (2 * wheelbase);
      roll += side * ground / (2 * track);
    }
  }
  body.Place({x, -height, z}, heading, std::atan(pitch), std::atan(roll));
  const KittiBox footprint = body.LabelBox();
  AddIfFree(std::move(body), footprint);
}

void Site::Plant(Body body, double x, double z, double heading, double room) {
  const Vector at(x, -world_.GroundHeight(x, z), z);
  body.Place(at, heading);
  AddIfFree(std::move(body), {.bottom_center = at, .length = room, .width = room, .height = 1});
}

void Site::AddIfFree(Body body, KittiBox footprint) {
  const auto overlaps = [&](const KittiBox& other) {
    const Vector apart = (other.bottom_center - footprint.bottom_center).cwiseAbs();
    const double reach = (other.length + other.width + footprint.length + footprint.width) / 2;
    return apart.x() < reach && apart.z() < reach && IouBirdsEye(footprint, other) > 0;
  };
  if (std::ranges::any_of(footprints_, overlaps)) return;
  footprint.length += 2 * kClearance;
  footprint.width += 2 * kClearance;
  footprints_.push_back(footprint);
  world_.bodies.push_back(std::move(body));
}

}  // namespace frustum::sim
