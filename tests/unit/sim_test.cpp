#include <algorithm>
#include <set>

#include "geometry/boxes.hpp"
#include "geometry/camera_view.hpp"
#include "geometry/overlap.hpp"
#include "geometry/true_object.hpp"
#include "sim/lidar.hpp"
#include "sim/simulated_source.hpp"
#include "support.hpp"

namespace frustum::sim {
namespace {

double DistanceTo(const Body& body, const Vector& origin, const Vector& direction) {
  Hit hit;
  body.Intersect({origin, direction.normalized()}, nullptr, hit);
  return hit.distance;
}

TEST(Body, IsHitWhereItsShapesAre) {
  const Vector ahead = Vector::UnitZ();
  Body body;
  body.AddBlock({-2, 0, -1}, {2, 1, 1}, {}, {{{1, 1, 0}, 2}});
  body.AddEllipsoid({0, 2, 0}, {0.5, 0.25, 1}, {});
  body.AddCylinder({0, 3, 0}, {0, 4, 0}, 0.3, {});
  body.Place({0, 0, 10}, kPi / 2);  // Its front faces the origin.
  EXPECT_NEAR(DistanceTo(body, {0.3, -0.25, 0}, ahead), 8.25, 1e-9);
  EXPECT_NEAR(DistanceTo(body, {0.6, -2, 0}, ahead), 9.6, 1e-9);
  EXPECT_NEAR(DistanceTo(body, {0, -3.5, 0}, ahead), 9.7, 1e-9);
  EXPECT_NEAR(DistanceTo(body, {0.1, -9, 10}, Vector::UnitY()), 5, 1e-9);
  EXPECT_EQ(DistanceTo(body, {0, -2.5, 0}, ahead), INFINITY);
  EXPECT_EQ(DistanceTo(body, {0, -0.5, 20}, ahead), INFINITY);
  EXPECT_TRUE(body.Box().Size().isApprox(Vector(4, 2, 4)));
}

TEST(Lidar, SeesTheRoadAtItsHeightAndAWallOnEverySide) {
  SimulatedRig rig = QuickSimulation().rig;
  rig.lidar.range_noise = rig.lidar.dropout = 0;
  World world{.road = {.reflectivity = 1}};
  world.world_from_camera.translate(Vector(0, -1.65, 0.27));
  for (int side = 0; side < 4; ++side) {
    Body& wall = world.bodies.emplace_back();
    wall.AddBlock({10, 0, -11}, {11, 5, 11}, {.reflectivity = 1});
    wall.Place(Vector::Zero(), side * kPi / 2);
  }
  Random random({1});
  const Scan cloud = CastBeams(world, rig, Coverage::kFullTurn, random);
  EXPECT_EQ(cloud.points.size(), 32 * 1000);
  for (const Eigen::Vector3f& point : cloud.points) {
    ASSERT_LT(
        std::min(std::abs(point.z() + 1.73F), std::abs(point.head<2>().cwiseAbs().maxCoeff() - 10)),
        1e-4);
  }
}

TEST(Simulator, DependsOnSeedAndIndexAlone) {
  const Frame scene = SimulateScene(QuickSimulation(1), 3).scene;
  EXPECT_EQ(scene.cloud.points, SimulateScene(QuickSimulation(1), 3).scene.cloud.points);
  EXPECT_NE(scene.cloud.points, SimulateScene(QuickSimulation(1), 4).scene.cloud.points);
  EXPECT_NE(scene.views[0].image.rgb,
            SimulateScene(QuickSimulation(2), 3).scene.views[0].image.rgb);
}

TEST(Simulator, AScanCutToTheCameraGivesTheFullScansFrustums) {
  SimulationOptions options = QuickSimulation();
  const auto everything = [](const Frame& scene) {
    const CameraView view(scene.cloud, scene.views[0], kDefaultNearClip);
    const Box2d beyond{-100, -100, 900, 900};
    return view.Cut(beyond, view.Select(beyond), 0).points;
  };
  const Frame cut = SimulateScene(options, 0).scene;
  options.camera_view_only = false;
  const Frame full = SimulateScene(options, 0).scene;
  EXPECT_GT(full.cloud.points.size(), 4 * cut.cloud.points.size());
  EXPECT_TRUE(everything(cut) == everything(full));
}

TEST(Simulator, LabelsAgreeWithTheScanAndTheImage) {
  std::set<std::string> classes;
  for (std::size_t index = 0; index < 12; ++index) {
    const auto [scene, labels] = SimulateScene(QuickSimulation(), index);
    const CameraView view(scene.cloud, scene.views[0], kDefaultNearClip);
    std::vector<KittiBox> boxes;
    for (const KittiLabel& label : labels) {
      if (!label.box) continue;
      const KittiBox box = *label.box;
      classes.insert(label.detection.class_name);
      for (const KittiBox& other : boxes) EXPECT_LT(IouBirdsEye(box, other), 0.01);
      boxes.push_back(box);
      if (label.occlusion > 0 || label.truncation > 0 || box.bottom_center.z() > 20) continue;

      // An object in plain view fills a good part of its 2D box, which holds most points of its 3D
      // box.
      const auto count = [&](const Box2d& region) {
        return std::ranges::count(MarkForeground(view, view.Select(region), box), 1);
      };
      EXPECT_GT(5 * count(label.detection.box), std::ssize(view.Select(label.detection.box)));
      EXPECT_GT(5 * count(label.detection.box), 4 * count(view.Bounds()));
    }
  }
  EXPECT_THAT(classes, testing::IsSupersetOf({"Car", "Pedestrian", "Cyclist"}));
}

TEST(Simulator, GivesAnotherLidarTheSameStreet) {
  SimulationOptions options = QuickSimulation();
  const LabeledScene first = SimulateScene(options, 5);
  options.rig.lidar = LoadSimulatedRig("beams16").lidar;
  const LabeledScene second = SimulateScene(options, 5);
  EXPECT_EQ(first.scene.views[0].image.rgb, second.scene.views[0].image.rgb);
  EXPECT_NE(first.scene.cloud.points, second.scene.cloud.points);
}

TEST(SimulatedSource, GivesTheFrustumsOfTheWholeScene) {
  const SimulatedSource source(QuickSimulation(), 0.2);
  for (const std::size_t index : {4, 0, 4}) {
    const auto [scene, labels] = SimulateScene(QuickSimulation(), index);
    const CameraView whole(scene.cloud, scene.views[0], kDefaultNearClip);
    const Frame read = source.ReadFrame(scene.id);
    const CameraView quick(read.cloud, read.views[0], kDefaultNearClip);
    ASSERT_FALSE(labels.empty());
    ASSERT_EQ(source.ReadLabels(scene.id, 0).size(), labels.size());
    for (const KittiLabel& label : labels) {
      if (!label.box) continue;
      const Box2d box = Grown(label.detection.box, 0.2);
      EXPECT_TRUE(whole.Cut(box, whole.Select(box), 0).points ==
                  quick.Cut(box, quick.Select(box), 0).points);
    }
  }
  EXPECT_THAT([&] { source.ReadFrame("12b"); }, Fails("12b: is not the number"));
}

TEST(SimulatedRig, PresetsHaveTheirBeamsAndTheDefaultIsOneOfThem) {
  for (const int beams : {16, 32, 64, 128}) {
    EXPECT_EQ(LoadSimulatedRig("beams" + std::to_string(beams)).lidar.beams, beams);
  }
  const TempFolder folder;
  WriteRig(folder / "default.toml", SimulatedRig());
  WriteRig(folder / "preset.toml", LoadSimulatedRig("beams64"));
  EXPECT_EQ(Bytes(folder / "default.toml"), Bytes(folder / "preset.toml"));
  EXPECT_EQ(LoadSimulatedRig(folder.Write("beams16", "lidar.beams = 7")).lidar.beams, 7);
  EXPECT_THAT([] { LoadSimulatedRig("beams65"); },
              Fails("beams65: is neither a file nor one of the rigs"));
  EXPECT_THAT([&] { LoadSimulatedRig(folder.Write("rig.toml", "lidar.beam_heights = []")); },
              Fails("rig.toml: lidar.beam_heights is []"));
}

TEST(InstanceMask, HasTheIdsOfKittiMots) {
  EXPECT_EQ(InstanceId("Car", 5), 1005);
  EXPECT_EQ(InstanceId("pedestrian", 999), 2999);
  EXPECT_EQ(InstanceId("Car", 1000), 10000);
  EXPECT_EQ(InstanceId("DontCare", 1), 10000);
}

TEST(Simulator, RefusesAFolderThatHoldsSomething) {
  const TempFolder folder;
  folder.Write("precious.txt", "");
  EXPECT_THAT([&] { WriteScenes(folder.Path(), 1); }, Fails<Error>("is not empty"));
}

}  // namespace
}  // namespace frustum::sim
