#include "sim/town_scans.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "core/road_classes.hpp"
#include "core/upright.hpp"
#include "geometry/boxes.hpp"
#include "sim/labels.hpp"
#include "sim/lidar.hpp"
#include "sim/models.hpp"
#include "sim/random_rig.hpp"

namespace frustum::sim {
namespace {

enum class Mount : std::uint8_t { kVehicle, kMerged, kMast };

SimulatedRig DrawScanRig(Mount mount, double half_view, Random& random) {
  SimulatedRig rig;
  if (mount == Mount::kVehicle && random.Chance(0.22)) {
    rig.quirks.country = Country::kKitti;
  } else {
    DrawLidar(rig, random);
    rig.quirks.is_deskewed = mount != Mount::kVehicle || random.Chance(0.6);
  }
  if (mount == Mount::kMast) rig.lidar.height = random.Uniform(3.5, 8);
  rig.camera.position = {0, 0, 0};
  rig.quirks.half_view = half_view;
  // Most road users are along the street, and the furnished stretch is longer ahead.
  const double way = random.Uniform();
  rig.quirks.view_turn = way < 0.55  ? random.Normal(0, 0.4)
                         : way < 0.7 ? random.Normal(kPi, 0.4)
                                     : random.Symmetric(kPi);
  return rig;
}

void AddOwnVehicle(const SimulatedRig& rig, World& world, Random& random) {
  Body own = rig.lidar.height > 2.3 ? MakeVan(random) : MakeCar(Country::kEurope, random);
  if (own.Bounds().max().y() > rig.lidar.height - 0.15) return;
  own.Rename("");
  own.Place({0, 0, random.Uniform(-0.8, 0.5)}, -kPi / 2);
  world.bodies.push_back(std::move(own));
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

// Real paint and cloth lose more returns than the simulator's: in patches, or nearly all.
void DarkenObjects(Random& random, LabelledScan& scan) {
  for (const FrameObject& object : scan.objects) {
    if (!random.Chance(0.15)) continue;
    const double loss = random.Uniform(0.3, 0.9);
    const double from_height =
        object.box.center.z() + object.box.size.z() * random.Uniform(-0.5, 0.1);
    for (const std::uint32_t index : BoxInterior(object.box).Select(scan.points)) {
      if (scan.points[index].z() > from_height && random.Chance(loss)) scan.points[index].setZero();
    }
  }
  std::erase_if(scan.points, [](const Eigen::Vector3f& point) { return point.isZero(0); });
}

// The world's street is straight, and rises or falls evenly. This bends it, and lays it over hills.
class Landscape {
 public:
  explicit Landscape(Random& random)
      : curvature_(random.Chance(0.3) ? random.Symmetric(1.0 / 200) : 0) {
    const double steepness = random.Chance(0.5) ? 0.01 : random.Uniform(0.01, 0.06);
    for (Wave& wave : waves_) {
      const double rate = 2 * kPi / LogUniform(random, 40, 300);
      const Eigen::Rotation2Dd turn(random.Symmetric(kPi));
      wave = {turn * Eigen::Vector2d(rate, 0), random.Symmetric(kPi), steepness / rate};
    }
  }

  Vector Moved(Vector at) const {
    for (const Wave& wave : waves_) {
      at.z() +=
          wave.height * std::sin(static_cast<float>(wave.rate.dot(at.head<2>()) + wave.phase));
    }
    if (curvature_ == 0) return at;
    const double radius = 1 / curvature_ - at.y();
    const double turn = curvature_ * at.x();
    return {radius * std::sin(turn), 1 / curvature_ - radius * std::cos(turn), at.z()};
  }

  void Apply(LabelledScan& scan) const {
    const Vector origin = Moved(Vector::Zero());
    for (Eigen::Vector3f& point : scan.points)
      point = (Moved(point.cast<double>()) - origin).cast<float>();
    for (FrameObject& object : scan.objects) {
      LidarBox& box = object.box;
      const Vector half = box.axes.col(0) * box.size.x() / 2;
      const Vector along = Moved(box.center + half) - Moved(box.center - half);
      box.center = Moved(box.center) - origin;
      box.size.x() = along.head<2>().norm();
      box.axes = YawAxes(std::atan2(along.y(), along.x()));
    }
  }

 private:
  struct Wave {
    Eigen::Vector2d rate;  // Radians a metre.
    double phase = 0;
    double height = 0;
  };

  double curvature_;
  std::array<Wave, 2> waves_;
};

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
    objects.push_back({.class_name = is_other ? "Truck" : body.ClassName(), .box = box});
  }
  return objects;
}

}  // namespace

LabelledScan SimulateTownScan(double half_view, Random random) {
  const double chance = random.Uniform();
  const Mount mount = chance < 0.12  ? Mount::kMast
                      : chance < 0.2 ? Mount::kMerged
                                     : Mount::kVehicle;
  SimulatedRig rig = DrawScanRig(mount, half_view, random);
  World world = MakeStreet(rig, random, WorldKind::kTown);
  LabelledScan scan{.objects = LabelTown(world, rig)};
  if (mount != Mount::kMast && random.Chance(0.35)) AddOwnVehicle(rig, world, random);
  const double pitch = mount == Mount::kMast ? random.Uniform(0, Radians(22)) : 0;
  CastFrom(PitchedDown(pitch), rig, world, random, scan.points);
  const double height = rig.lidar.height;
  if (mount == Mount::kMerged) {
    DrawLidar(rig, random);
    const Vector place{random.Symmetric(1.5), random.Symmetric(0.9),
                       height * random.Uniform(-0.5, 0.1)};
    CastFrom(Eigen::Translation3d(place) * PitchedDown(random.Uniform(0, 0.2)), rig, world, random,
             scan.points);
  }
  AddStrays(height, random, scan.points);
  DarkenObjects(random, scan);
  Landscape(random).Apply(scan);
  return scan;
}

}  // namespace frustum::sim
