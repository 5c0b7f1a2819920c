#include <algorithm>
#include <cmath>

#include "sim/camera.hpp"
#include "sim/labels.hpp"
#include "sim/lidar.hpp"
#include "support.hpp"

namespace frustum::sim {
namespace {

// The LiDAR is above the origin, and looks along z.
World FlatWorld() {
  World world;
  world.world_from_camera.translate(Vector(0, -1.65, 0.27));
  return world;
}

// Its near face is `distance` ahead of the LiDAR.
void AddBoard(World& world, double left, double right, double distance, const Material& material,
              const std::string& class_name = "") {
  Body& board = world.bodies.emplace_back(class_name);
  board.AddBlock({left, 0, distance}, {right, 3, distance + 0.1}, material);
}

SimulatedRig ExactRig() {
  SimulatedRig rig = QuickSimulation().rig;
  rig.lidar.range_noise = rig.lidar.dropout = 0;
  return rig;
}

Scan ScanOf(const World& world, const SimulatedRig& rig) {
  Random random({1});
  return CastBeams(world, rig, Coverage::kFullTurn, random);
}

TEST(Lidar, FiresEachBlockFromItsOwnHeight) {
  SimulatedRig rig = ExactRig();
  rig.lidar.beams = 2;
  rig.lidar.elevations = {-10, -20};
  rig.lidar.beam_heights = {0.27, -0.23};
  World world = FlatWorld();
  world.road.reflectivity = 1;
  const Scan cloud = ScanOf(world, rig);
  EXPECT_NEAR(cloud.points.front().head<2>().norm(), 2 / std::tan(Radians(10)), 1e-4);
  EXPECT_NEAR(cloud.points.back().head<2>().norm(), 1.5 / std::tan(Radians(20)), 1e-4);
}

TEST(Lidar, HasTheRigsNoiseAndDropout) {
  World world = FlatWorld();
  AddBoard(world, -3, 3, 10, {.reflectivity = 1});
  SimulatedRig rig = ExactRig();
  const auto all = static_cast<double>(ScanOf(world, rig).points.size());
  rig.lidar.dropout = 0.3;
  rig.lidar.range_noise = 0.05;
  for (const double calibration_error : {0, 2}) {
    rig.lidar.calibration_error = calibration_error;
    const Scan cloud = ScanOf(world, rig);
    const auto count = static_cast<double>(cloud.points.size());
    double squares = 0;
    for (const Eigen::Vector3f& point : cloud.points) squares += std::pow(point.x() - 10, 2);
    EXPECT_NEAR(count / all, 0.7, 0.04);
    EXPECT_NEAR(std::sqrt(squares / count) / (0.05 * std::hypot(1, calibration_error)), 1, 0.25);
  }
}

TEST(Lidar, LosesDarkSurfacesFirstAndGivesThemNoIntensity) {
  const auto scan = [](double distance, double reflectivity) {
    World world = FlatWorld();
    AddBoard(world, -5, 5, distance, {.reflectivity = reflectivity});
    return ScanOf(world, ExactRig()).intensities;
  };
  const std::vector<float> dark = scan(10, 0.03);
  const std::vector<float> bright = scan(10, 0.9);
  EXPECT_GT(10 * dark.size(), 9 * bright.size());
  EXPECT_GT(10 * std::ranges::count(dark, 0), 8 * std::ssize(dark));
  EXPECT_GT(std::ranges::min(bright), 0.4);
  EXPECT_LT(5 * scan(60, 0.03).size(), scan(60, 0.9).size());
}

TEST(Lidar, MixesReturnsOnlyAtEdgesBetweenCloseSurfaces) {
  const auto count_between = [](double gap) {
    World world = FlatWorld();
    AddBoard(world, -1, 1, 10, {.reflectivity = 1});
    AddBoard(world, -3, 3, 10 + gap, {.reflectivity = 1});
    return std::ranges::count_if(ScanOf(world, ExactRig()).points, [&](const Eigen::Vector3f& at) {
      const bool is_between = at.z() > -1 && at.x() > 10.05 && at.x() < 9.95 + gap;
      EXPECT_TRUE(!is_between || std::abs(std::abs(at.y() / at.x()) - 0.1) < 0.01);
      return is_between;
    });
  };
  EXPECT_GT(count_between(1), 5);
  EXPECT_EQ(count_between(5), 0);
}

TEST(Lidar, SkewsAWallAsTheRigMoves) {
  World world = FlatWorld();
  world.travel = {0, 0, 1.2};
  AddBoard(world, -10, 10, 10, {.reflectivity = 1});
  const Scan cloud = ScanOf(world, ExactRig());
  ASSERT_GT(cloud.points.size(), 1000);
  for (const Eigen::Vector3f& at : cloud.points) {
    if (std::abs(at.y()) > 9) continue;  // The edges are fattened.
    // It turns clockwise, so it sees the left before the photo, from further back.
    ASSERT_NEAR(at.x(), 10 + 1.2 * std::atan2(at.y(), at.x()) / (2 * kPi), 0.003);
  }
}

TEST(Camera, ShowsAtEachPixelWhatARayThroughAllBodiesMeets) {
  const SimulatedRig rig = QuickSimulation().rig;
  Random random({3});
  const World world = MakeStreet(rig, random);
  const Photo photo = TakePhoto(world, rig, random);
  int wrong = 0;
  int on_bodies = 0;
  for (int pixel = 0; pixel < std::ssize(photo.owners); pixel += 7) {
    const auto [v, u] = std::div(pixel, rig.camera.width);
    const Vector in_camera((u + 0.5 - 240) / 400, (v + 0.5 - 85) / 400, 1);
    const Ray ray{world.world_from_camera.translation(),
                  world.world_from_camera.linear() * world.camera_error * in_camera.normalized()};
    Hit hit = world.IntersectRoad(ray);
    int owner = kNoBody;
    for (int i = 0; i < std::ssize(world.bodies); ++i) {
      if (world.bodies[i].Intersect(ray, nullptr, hit)) owner = i;
    }
    wrong += photo.owners[pixel] != owner ? 1 : 0;
    on_bodies += owner != kNoBody ? 1 : 0;
  }
  // It may miss what is thinner than its grid.
  EXPECT_LT(50 * wrong, on_bodies);
}

TEST(Labels, GradeOcclusionAndNowAndThenBoxTheVisiblePart) {
  World world = FlatWorld();
  AddBoard(world, -2, 2, 20.27, {}, "Car");    // From u = 200 to 280.
  AddBoard(world, -0.4, 3, 10.27, {}, "Van");  // From u = 224.
  AddBoard(world, 0, 2, 30, {}, "Car");        // Hidden.
  const SimulatedRig rig = ExactRig();
  Random random({1});
  const Photo photo = TakePhoto(world, rig, random);
  int visible_boxes = 0;
  for (int i = 0; i < 1000; ++i) {
    const std::vector<KittiLabel> labels = Annotate(world, rig, photo.appearances, random).labels;
    ASSERT_EQ(labels.size(), 2);
    ASSERT_EQ(labels[0].occlusion, 2);
    ASSERT_EQ(labels[1].occlusion, 0);
    const double right = labels[0].detection.box.right;
    ASSERT_NEAR(right, right < 250 ? 224 : 280, 4);
    visible_boxes += right < 250 ? 1 : 0;
  }
  EXPECT_NEAR(visible_boxes, 120, 35);
}

}  // namespace
}  // namespace frustum::sim
