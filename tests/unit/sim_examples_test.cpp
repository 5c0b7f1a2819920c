// The wider worlds, their random rigs, and the examples that training takes from them.

#include <map>
#include <set>

#include "core/classes.hpp"
#include "core/road_classes.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "sim/detector_boxes.hpp"
#include "sim/examples.hpp"
#include "sim/models.hpp"
#include "sim/random_rig.hpp"
#include "support.hpp"
#include "train/samples/augment.hpp"

namespace frustum::sim {
namespace {

std::set<std::string> ClassesIn(WorldKind kind) {
  std::set<std::string> names;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random({seed});
    for (const Body& body : MakeStreet(SimulatedRig(), random, kind).bodies)
      names.insert(body.ClassName());
  }
  names.erase("");
  return names;
}

TEST(WorldKinds, KeepTheNovelObjectsOutOfTraining) {
  EXPECT_THAT(ClassesIn(WorldKind::kKitti),
              testing::ElementsAre("Car", "Cyclist", "Pedestrian", "Van"));
  std::vector<std::string> of_road = RoadClasses();
  of_road.emplace_back("Trailer");
  EXPECT_THAT(ClassesIn(WorldKind::kRoad), testing::UnorderedElementsAreArray(of_road));
  EXPECT_THAT(ClassesIn(WorldKind::kNovel),
              testing::IsSupersetOf({"Forklift", "Horse", "Pram", "Stall", "Tractor"}));
}

// A cut that faced the wrong way would leave nothing for a ray to meet.
TEST(RoadUsers, AreSolidWithinTheirLabels) {
  Random random({3});
  for (const auto make : {MakePickup, MakeTruck, MakeBus, MakeTrailer, MakeCone, MakeBarrier,
                          MakeOddShape, MakeNovelty}) {
    for (int i = 0; i < 30; ++i) {
      const Body body = make(random);
      KittiBox room = body.LabelBox();
      const Vector size(room.length, room.height, 0);
      for (double* side : {&room.length, &room.width, &room.height}) *side += 0.6;
      room.bottom_center.y() += 0.3;
      int hits = 0;
      for (int shot = 0; shot < 400; ++shot) {
        const Vector across{random.Symmetric(0.5), random.Symmetric(0.5), 0};
        const Ray ray{room.Center() + size.cwiseProduct(across) - Vector(0, 0, 9), Vector::UnitZ()};
        if (Hit hit; body.Intersect(ray, nullptr, hit)) {
          ++hits;
          ASSERT_TRUE(BoxInterior(room).Contains(ray.At(hit.distance))) << body.ClassName();
        }
      }
      ASSERT_GT(hits, 20) << body.ClassName() << ' ' << i;
    }
  }
}

TEST(RandomRigs, AreValidAndCoverEveryKind) {
  std::set<int> beams;
  Eigen::AlignedBox1d heights;
  int fisheyes = 0;
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    Random random({seed});
    const SimulatedRig rig = DrawRig(random);
    ASSERT_NO_THROW(rig.Check());
    ASSERT_NO_THROW(CheckCalibration(rig.cameras.at(0).calibration));
    beams.insert(rig.lidar.beams);
    heights.extend(Eigen::Vector<double, 1>(rig.lidar.height));
    fisheyes += rig.cameras[0].rays ? 1 : 0;
  }
  EXPECT_THAT(beams, testing::IsSupersetOf({16, 32, 64, 128}));
  EXPECT_LT(heights.min()[0], 0.9);
  EXPECT_GT(heights.max()[0], 3);
  EXPECT_GT(fisheyes, 0);
}

TEST(DetectorBoxes, GoRoundTheVisiblePartAndStayInTheImage) {
  const Box2d image{0, 0, 400, 300};
  const Appearance seen{.outline = {0, 100, 200, 200}, .visible_outline = {0, 100, 100, 200}};
  Random random({4});
  int visible = 0;
  int whole = 0;
  int on_edge = 0;
  for (int i = 0; i < 1000; ++i) {
    const Box2d box = DrawDetectorBox(Body("Car"), seen, image, random);
    ASSERT_EQ(Intersection(box, image), box);
    visible += Iou2d(box, seen.visible_outline) > 0.8 ? 1 : 0;
    whole += Iou2d(box, seen.outline) > 0.8 ? 1 : 0;
    on_edge += box.left == 0 ? 1 : 0;
  }
  EXPECT_THAT(visible, testing::AllOf(testing::Gt(450), testing::Lt(700)));
  EXPECT_THAT(whole, testing::AllOf(testing::Gt(80), testing::Lt(250)));
  EXPECT_GT(on_edge, 850);
}

// The parameter says whether the rigs are random, or KITTI's.
class ExamplesOf : public testing::TestWithParam<bool> {};

TEST_P(ExamplesOf, MarkTheObjectsPointsAndNoneBehindAFalseBox) {
  const ExampleSimulator simulator({.seed = 5, .world = WorldKind::kRoad}, GetParam());
  int false_boxes = 0;
  int true_boxes = 0;
  int found = 0;
  for (std::size_t index = 0; index < 48; index += 4) {
    const ExampleFrame made = simulator.Simulate(index);
    const View& seen = made.frame.views.at(0);
    const CameraView view(made.frame.cloud, seen, kDefaultNearClip);
    for (const Example& example : made.examples) {
      ASSERT_TRUE(FindClass(RoadClasses(), example.detection.class_name));
      const auto object = ExtractExample(view, seen.calibration, example, 0, 300);
      if (!object) continue;
      ASSERT_LT(object->points.size(), 400);
      ASSERT_TRUE(example.body || object->IsEmpty());
      ++(example.body ? true_boxes : false_boxes);
      found += object->IsEmpty() ? 0 : 1;
    }
  }
  EXPECT_GT(false_boxes, 3);
  EXPECT_GT(found, 0.85 * true_boxes);
  EXPECT_GT(true_boxes, 100);
}

INSTANTIATE_TEST_SUITE_P(Rigs, ExamplesOf, testing::Bool());

TEST(Examples, AreGivenTheClassesThatADetectorWouldGive) {
  const std::vector<std::string> classes = RoadClasses();
  const auto draw = [&](std::uint8_t label, const AugmentOptions& options) {
    const TrainingObject van{.record = {.class_index = 1}, .foreground = {label}};
    Random random({6});
    std::map<std::string, double> shares;
    for (int i = 0; i < 4000; ++i)
      shares[classes[DrawGivenClass(van, classes, options, random)]] += 1 / 4000.0;
    return shares;
  };
  EXPECT_EQ(draw(1, {}).size(), 1);
  const auto wrong = draw(1, {.wrong_class = 1});
  EXPECT_NEAR(wrong.at("Car"), 0.4, 0.03);
  EXPECT_NEAR(wrong.at("Truck"), 0.25, 0.03);
  EXPECT_NEAR(draw(1, {.drop_class = 0.2}).at("Object"), 0.2, 0.03);
  EXPECT_FALSE(draw(0, {.drop_class = 0.2}).contains("Object"));
}

}  // namespace
}  // namespace frustum::sim
