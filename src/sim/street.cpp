#include <algorithm>

#include "geometry/overlap.hpp"
#include "sim/models.hpp"
#include "sim/world.hpp"

namespace frustum::sim {
namespace {

// The furnished stretch of the street, around the rig at z = 0.
constexpr double kStart = -25;
constexpr double kEnd = 70;
constexpr double kLaneWidth = 3.3;
// The heading of something that faces along the street, away from the rig.
constexpr double kAhead = -kPi / 2;

class StreetBuilder {
 public:
  StreetBuilder(World& world, Random& random) : world_(world), random_(random) {
    footprints_.push_back(
        {.length = 7, .width = 2.4, .height = 1, .heading = kAhead});  // The rig's own.
  }

  // Builds outwards from the rig's lane. `side` is 1 for the right and -1 for the left.
  void BuildSide(double side, int lanes) {
    for (int lane = 1; lane <= lanes; ++lane) AddTraffic(side * lane * kLaneWidth, side * kAhead);
    double edge = (lanes + 0.5) * kLaneWidth;
    if (random_.Chance(0.7)) edge += AddParking(side, edge);
    edge += AddPavement(side, edge);
    AddBuildings(side, edge);
  }

  void AddTraffic(double x, double heading) {
    const double gap = random_.Chance(0.2) ? 4 : 70;
    for (double z = kStart + random_.Uniform(0, gap); z < kEnd;) {
      Body body = random_.Chance(0.15) ? MakeCyclist(random_) : DrawVehicle();
      TryPlace(std::move(body), {x + random_.Symmetric(0.6), 0, z},
               heading + random_.Normal(0, 0.05));
      z += 5.5 + random_.Uniform(0, gap);
    }
  }

  // Whoever is turning or crossing.
  void AddCrossers() {
    for (std::size_t count = random_.Index(4); count > 0; --count) {
      const std::size_t kind = random_.Index(4);
      Body body = kind == 0   ? MakePedestrian(random_)
                  : kind == 1 ? MakeCyclist(random_)
                              : DrawVehicle();
      const Vector at{random_.Symmetric(8), 0, random_.Uniform(6, 45)};
      TryPlace(std::move(body), at, random_.Symmetric(kPi));
    }
  }

 private:
  Body DrawVehicle() { return random_.Chance(0.08) ? MakeVan(random_) : MakeCar(random_); }

  void TryPlace(Body body, const Vector& at, double heading) {
    body.Place(at, heading);
    Box3d footprint = body.Box();
    if (footprint.height > 3 && footprint.length < 6)
      footprint.length = footprint.width = 0.6;  // A trunk.
    const auto overlaps = [&](const Box3d& other) { return IouBirdsEye(footprint, other) > 0; };
    if (std::ranges::any_of(footprints_, overlaps)) return;
    footprint.length += 0.2;
    footprint.width += 0.2;
    footprints_.push_back(footprint);
    world_.bodies.push_back(std::move(body));
  }

  // Returns the width that it takes.
  double AddParking(double side, double edge) {
    const bool parallel = random_.Chance(0.75);
    const double width = parallel ? 2.2 : 5;
    const double turn = parallel ? 0 : side * random_.Uniform(0.9, kPi / 2);
    const double occupancy = random_.Uniform(0.15, 0.9);
    for (double z = kStart + random_.Uniform(0, 5); z < kEnd;) {
      if (random_.Chance(occupancy)) {
        const Vector at{side * (edge + width / 2) + random_.Symmetric(0.2), 0, z};
        const double heading = (random_.Chance(0.85) ? side : -side) * kAhead + turn;
        Body body = DrawVehicle();
        TryPlace(std::move(body), at, heading + random_.Normal(0, 0.04));
      }
      z += parallel ? random_.Uniform(5, 6.5) : random_.Uniform(2.5, 3.2);
    }
    return width;
  }

  double AddPavement(double side, double edge) {
    const double width = random_.Uniform(2, 6);
    const double kerb = random_.Uniform(0.04, 0.16);
    Body pavement;
    pavement.AddBlock({side * edge, 0, kStart}, {side * (edge + width + 20), kerb, 2 * kEnd},
                      {DrawColor(random_, 0.35, 0.6, 0.03), random_.Uniform(0.2, 0.4)});
    world_.bodies.push_back(std::move(pavement));

    const auto scatter = [&](Body (*make)(Random&), std::size_t most, double from, double to,
                             double turn) {
      for (std::size_t count = random_.Index(most + 1); count > 0; --count) {
        const Vector at{side * (edge + width * random_.Uniform(from, to)), -kerb,
                        random_.Uniform(kStart, kEnd)};
        const double heading = kAhead + random_.Symmetric(turn);
        TryPlace(make(random_), at, heading);
      }
    };
    scatter(MakePedestrian, 7, 0.15, 0.85, kPi);
    scatter(MakePole, 7, 0.05, 0.2, 0.2);
    scatter(MakeTree, 6, 0.2, 1, 0);
    scatter(MakeBush, 8, 0.8, 1.1, 0.2);
    return width;
  }

  void AddBuildings(double side, double edge) {
    for (double z = kStart; z < 1.5 * kEnd;) {
      const double length = random_.Uniform(8, 25);
      Body building = MakeBuilding(length, random_);
      const double x = edge + 0.5 + building.Box().width / 2 + random_.Uniform(0, 5);
      if (random_.Chance(0.8)) TryPlace(std::move(building), {side * x, 0, z + length / 2}, kAhead);
      z += length + random_.Uniform(0.3, 5);
    }
  }

  World& world_;
  Random& random_;
  std::vector<Box3d> footprints_;
};

}  // namespace

World MakeStreet(const Rig& rig, Random& random) {
  World world{.road = {DrawColor(random, 0.25, 0.5, 0.02), random.Uniform(0.15, 0.35)}};
  const double yaw = random.Normal(0, random.Chance(0.2) ? 0.5 : 0.04);
  const double pitch = random.Normal(0, Radians(0.6));
  const double roll = random.Normal(0, Radians(0.8));
  world.world_from_camera.translate(Vector(0, -rig.lidar.height - rig.camera.position[2], 0))
      .rotate(Eigen::AngleAxisd(yaw, Vector::UnitY()))
      .rotate(Eigen::AngleAxisd(pitch, Vector::UnitX()))
      .rotate(Eigen::AngleAxisd(roll, Vector::UnitZ()));

  StreetBuilder builder(world, random);
  builder.AddCrossers();
  builder.AddTraffic(0, kAhead);
  builder.BuildSide(1, random.Chance(0.25) ? 1 : 0);
  builder.BuildSide(-1, static_cast<int>(random.Index(3)));
  return world;
}

}  // namespace frustum::sim
