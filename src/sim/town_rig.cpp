#include "sim/town_rig.hpp"

#include <cmath>

#include "core/classes.hpp"
#include "core/road_classes.hpp"
#include "geometry/boxes.hpp"
#include "sim/labels.hpp"
#include "sim/lidar.hpp"
#include "sim/models.hpp"
#include "sim/random_rig.hpp"

namespace frustum::sim {
namespace {

std::optional<Body> DrawOwnVehicle(const SimulatedRig& rig, Random& random) {
  Body own = rig.lidar.height > 2.3 ? MakeVan(random) : MakeCar(Country::kEurope, random);
  if (own.Bounds().max().y() > rig.lidar.height - 0.15) return std::nullopt;
  own.Rename("");
  own.Place({0, 0, random.Uniform(-0.8, 0.5)}, -kPi / 2);
  return own;
}

// Adds the returns of a LiDAR that has this pose in the frame of the rig's own.
void CastFrom(const Transform& main_from_lidar, const SimulatedRig& rig, World& world,
              Random& random, std::vector<Eigen::Vector3f>& points) {
  const Eigen::Isometry3d unmoved = world.world_from_camera;
  const Transform camera_from_lidar = rig.GetCalibration().camera_from_lidar;
  world.world_from_camera.affine() = (Transform(unmoved.affine()) * camera_from_lidar *
                                      main_from_lidar * camera_from_lidar.inverse())
                                         .affine();
  for (const Eigen::Vector3f& point : CastBeams(world, rig, Coverage::kHalfView, random).points)
    points.emplace_back((main_from_lidar * point.cast<double>()).cast<float>());
  world.world_from_camera = unmoved;
}

Transform PitchedDown(double angle) { return Transform(Eigen::AngleAxisd(angle, Vector::UnitY())); }

// Dust and spray return a beam early. A wet road mirrors it, so that it returns from underground.
void AddStrays(double lidar_height, Random& random, std::vector<Eigen::Vector3f>& points) {
  const double in_air = random.Chance(0.4) ? LogUniform(random, 1e-5, 1e-3) : 0;
  const double mirrored = random.Chance(0.3) ? LogUniform(random, 1e-4, 1e-2) : 0;
  for (Eigen::Vector3f& point : points) {
    const double chance = random.Uniform();
    if (chance < in_air) {
      point *= static_cast<float>(random.Uniform(0.1, 1));
    } else if (chance < in_air + mirrored && point.z() < 0.3 - lidar_height) {
      point *= static_cast<float>(random.Uniform(1.1, 2));
    }
  }
}

std::vector<FrameObject> LabelTown(const World& world, const SimulatedRig& rig) {
  static const std::vector<std::string> kClasses = RoadClasses();
  const Calibration calibration = rig.GetCalibration();
  std::vector<FrameObject> objects;
  for (const Body& body : world.bodies) {
    if (body.ClassName().empty()) continue;
    const LidarBox box = ToLidarFrame(AsScanned(body.LabelBox(), world), calibration);
    const double room = std::atan2(box.size.norm(), box.center.head<2>().norm());
    if (std::abs(std::atan2(box.center.y(), box.center.x())) > rig.quirks.half_view + room + 0.3)
      continue;
    // Trailers and works vehicles.
    const bool is_other = !FindClass(kClasses, body.ClassName());
    objects.push_back({.class_name = is_other ? "Truck" : body.ClassName(),
                       .box = box,
                       .track = static_cast<int>(&body - world.bodies.data()) + 1});
  }
  return objects;
}

}  // namespace

TownRig::TownRig(double half_view, Random& random, const std::optional<LidarModel>& lidar) {
  const double chance = random.Uniform();
  mount_ = chance < 0.12 ? Mount::kMast : chance < 0.2 ? Mount::kMerged : Mount::kVehicle;
  if (lidar) {
    mount_ = Mount::kVehicle;
    rig_.lidar = *lidar;
    rig_.quirks.is_deskewed = random.Chance(0.6);
  } else if (mount_ == Mount::kVehicle && random.Chance(0.22)) {
    rig_.quirks.country = Country::kKitti;
  } else {
    DrawLidar(rig_, random);
    rig_.quirks.is_deskewed = mount_ != Mount::kVehicle || random.Chance(0.6);
  }
  if (mount_ == Mount::kMast) rig_.lidar.height = random.Uniform(3.5, 8);
  rig_.camera.position = {0, 0, 0};
  rig_.quirks.half_view = half_view;
  // Most road users are along the street, and the furnished stretch is longer ahead.
  const double way = random.Uniform();
  rig_.quirks.view_turn = way < 0.55  ? random.Normal(0, 0.4)
                          : way < 0.7 ? random.Normal(kPi, 0.4)
                                      : random.Symmetric(kPi);
}

std::optional<Body> TownRig::Fit(Random& random) {
  lidars_ = {{PitchedDown(IsOnMast() ? random.Uniform(0, Radians(22)) : 0), rig_}};
  if (mount_ == Mount::kMerged) {
    SimulatedRig other = rig_;
    DrawLidar(other, random);
    const Vector place{random.Symmetric(1.5), random.Symmetric(0.9),
                       rig_.lidar.height * random.Uniform(-0.5, 0.1)};
    lidars_.emplace_back(Eigen::Translation3d(place) * PitchedDown(random.Uniform(0, 0.2)), other);
  }
  return !IsOnMast() && random.Chance(0.35) ? DrawOwnVehicle(rig_, random) : std::nullopt;
}

LabelledScan TownRig::Scan(World& world, Random& random) const {
  LabelledScan scan{.objects = LabelTown(world, rig_)};
  for (const auto& [pose, lidar] : lidars_) CastFrom(pose, lidar, world, random, scan.points);
  AddStrays(rig_.lidar.height, random, scan.points);
  return scan;
}

void Darken(const LidarBox& box, Random& random, std::vector<Eigen::Vector3f>& points) {
  if (!random.Chance(0.15)) return;
  const double loss = random.Uniform(0.3, 0.9);
  const double from_height = box.center.z() + box.size.z() * random.Uniform(-0.5, 0.1);
  const BoxInterior interior(box);
  std::erase_if(points, [&](const Eigen::Vector3f& point) {
    return point.z() > from_height && interior.Contains(point.cast<double>()) &&
           random.Chance(loss);
  });
}

}  // namespace frustum::sim
