#include "label/assembly.hpp"

#include <Eigen/Geometry>

#include "core/upright.hpp"
#include "label/camera_merge.hpp"
#include "propose/bonnet.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using enum ObjectStatus;
using testing::ElementsAre;

// A car `y` metres to the left, nine ahead, that heads left.
Candidate CarAt(double y, double score, std::vector<MaskPoint> mask = {}, std::size_t view = 0) {
  Candidate car;
  car.detector_score = score;
  car.box = {{9, y, 0}, {4, 2, 2}, Upright().Axes(kPi / 2)};
  car.mask = std::move(mask);
  car.sightings = {{.view = view}};
  return car;
}

FrameObjects Assemble(const std::vector<Candidate>& candidates, const AssemblyOptions& options) {
  const std::vector<std::string> classes{"Car", "Van"};
  return AssembleObjects(candidates, {std::vector(5, Eigen::Vector3f(9, 0, 0))}, classes, options);
}

std::vector<ObjectStatus> Statuses(const FrameObjects& found) {
  std::vector<ObjectStatus> statuses;
  statuses.reserve(found.objects.size());
  for (const FrameObject& object : found.objects) statuses.push_back(object.status);
  return statuses;
}

TEST(Candidate, TakesThePointsOfItsBoxThatAreLikelyAndNoneOfItsMargin) {
  const Candidate car({.scan_indices = {1, 2, 4}},
                      {{0.9F, 0.5F, 0.6F, 1}, {{0, 0, 9}, 4, 2, 2, 0}});
  EXPECT_THAT(car.mask, ElementsAre(testing::FieldsAre(1, 0.9F), testing::FieldsAre(4, 0.6F)));
}

TEST(AssembleObjects, GivesAContestedPointToProbabilityTimesScore) {
  const auto owners = [](double first_score, double second_score, double min_score) {
    return Assemble({CarAt(0, first_score, {{2, 0.7F}, {3, 0.6F}, {4, 0.9F}}),
                     CarAt(0, second_score, {{2, 0.7F}, {3, 0.9F}, {4, 0.6F}})},
                    {min_score, 1})
        .point_instances;
  };
  EXPECT_THAT(owners(1, 1, 0.25), ElementsAre(0, 0, 1, 2, 1));
  EXPECT_THAT(owners(0.5, 1, 0.25), ElementsAre(0, 0, 2, 2, 2));
  EXPECT_THAT(owners(0.3, 0.24, 0.25), ElementsAre(0, 0, 1, 1, 1));
  EXPECT_THAT(owners(-1, -1, -5), ElementsAre(0, 0, 1, 2, 1));
}

TEST(AssembleObjects, GoesByPresenceAndFamilyForAModelThatVerifies) {
  std::vector cars{CarAt(0, 0.9), CarAt(0, 0.8), CarAt(9, 0.9), CarAt(18, 0.9)};
  cars[1].class_index = 1;
  cars[2].quality = 0.1;
  const AssemblyOptions whole{0.25, 0.1, Protocol::kWhole};
  EXPECT_THAT(Statuses(Assemble(cars, whole)), ElementsAre(kKept, kKept, kWeak, kKept));
  for (Candidate& car : cars) car.presence = 0.9;
  cars[3].presence = 0.2;
  EXPECT_THAT(Statuses(Assemble(cars, whole)), ElementsAre(kKept, kDuplicate, kKept, kWeak));
}

TEST(AssembleObjects, JoinsTheScoresAndLetsNoDuplicateClaim) {
  std::vector cars{CarAt(0, 0.9, {{0, 1}}), CarAt(0, 0.6, {{1, 1}}), CarAt(9, -2, {{2, 1}})};
  cars[0].quality = 0.5;
  cars[2].quality = 0.75;
  const FrameObjects all = Assemble(cars, {0.5, 1});
  EXPECT_DOUBLE_EQ(all.objects[0].score, 0.45);
  EXPECT_DOUBLE_EQ(all.objects[2].score, -2.5);
  EXPECT_THAT(all.point_instances, ElementsAre(1, 2, 0, 0, 0));

  const FrameObjects best = Assemble(cars, {0.5, 0.1});
  EXPECT_NEAR(best.objects[0].score, 0.0045, 1e-12);
  EXPECT_DOUBLE_EQ(best.objects[1].score, 0.6);
  EXPECT_THAT(best.point_instances, ElementsAre(0, 2, 0, 0, 0));
}

TEST(AssembleObjects, LetsNoWeakBoxSuppressAKeptOne) {
  std::vector cars{CarAt(0, 0.24, {{0, 1}, {1, 1}}), CarAt(0, 0.3, {{1, 0.6F}})};
  cars[1].quality = 0.1;
  const FrameObjects found = Assemble(cars, {0.25, 0.1});
  EXPECT_THAT(Statuses(found), ElementsAre(kWeak, kKept));
  EXPECT_THAT(found.point_instances, ElementsAre(0, 2, 0, 0, 0));
}

TEST(AssembleObjects, KeepsTheBestOfAClassHoweverTheLidarIsTurned) {
  for (const double roll : {0.0, 0.7, kPi / 2, kPi}) {
    const Eigen::AngleAxisd turn(roll, Eigen::Vector3d::UnitX());
    // Neighbours overlap by a third.
    std::vector row{CarAt(2, 0.8), CarAt(0, 0.9), CarAt(4, 0.7), CarAt(0, 0.1), CarAt(4, 0.7)};
    row[3].class_index = 1;
    for (Candidate& car : row) car.box = {turn * car.box.center, car.box.size, turn * car.box.axes};
    EXPECT_THAT(Statuses(Assemble(row, {0, 0.3})),
                ElementsAre(kDuplicate, kKept, kKept, kKept, kDuplicate));
    EXPECT_THAT(Statuses(Assemble(row, {0, 0.4})),
                ElementsAre(kKept, kKept, kKept, kKept, kDuplicate));
    EXPECT_THAT(Statuses(Assemble(row, {0, 1})), testing::Each(kKept));
  }
}

TEST(AssembleObjects, CompletesAnObjectWithThePointsThatNoFrustumHeld) {
  // On the object; judged to be off it; hidden from the camera; near the road; on the road.
  const Scan cloud{{{9, 0, 0}, {9, 1, 0}, {9, -1, 0}, {9, -1, -0.9F}, {9, 0, -1}}};
  std::vector cars{CarAt(0, 1, {{0, 1}, {4, 1}})};
  cars[0].judged = {0, 1, 4};
  const auto owners = [&](bool completes) {
    const std::vector<std::string> classes{"Car"};
    return AssembleObjects(cars, cloud, classes,
                           {0.25, 0.1, completes ? Protocol::kWhole : Protocol::kKitti})
        .point_instances;
  };
  EXPECT_THAT(owners(false), ElementsAre(1, 0, 0, 0, 1));
  EXPECT_THAT(owners(true), ElementsAre(1, 0, 1, 0, 0));
  cars[0].quality = 0.4;
  EXPECT_THAT(owners(true), ElementsAre(1, 0, 0, 0, 0));
  cars[0].quality = 0.3;
  EXPECT_THAT(owners(true), testing::Each(0));
}

// The networks take all of a row of points for the object. Those in `raised` of 16 strips stand 0.5
// m above a road.
bool ShowsOwnVehicle(const Box2d& box, int raised, double distance = 9,
                     std::string_view class_name = "Car") {
  Frustum frustum;
  FrustumOrigin origin{.sighting = {.box = box}};
  origin.calibration.image_from_camera << 500, 0, 500, 0, 0, 500, 250, 0, 0, 0, 1, 0;
  for (int k = 0; k < 16; ++k) {
    FrustumPoint& point = frustum.points.emplace_back();
    point[kY] = k < raised ? 1.2F : 1.7F;
    point[kDu] = (static_cast<float>(k) - 7.5F) / 8;
    origin.scan_indices.push_back(k);
  }
  NoteBonnet(frustum, {std::string(class_name), box}, {0, 0, 1000, 500}, origin);
  return Candidate(origin, {std::vector<float>(16, 1), {{0, 1.7, distance}, 4, 2, 2, 0}})
      .is_own_vehicle;
}

TEST(OwnVehicle, IsAFlatBoxOnTheLowerEdgeThatNoOtherVehicleFills) {
  const Box2d bonnet{10, 400, 990, 495};
  EXPECT_TRUE(ShowsOwnVehicle(bonnet, 0));
  EXPECT_TRUE(ShowsOwnVehicle(bonnet, 6));
  EXPECT_FALSE(ShowsOwnVehicle(bonnet, 8));
  EXPECT_TRUE(ShowsOwnVehicle(bonnet, 12, /*distance=*/0.5));
  EXPECT_FALSE(ShowsOwnVehicle(bonnet, 0, 9, "Pallet"));
  EXPECT_FALSE(ShowsOwnVehicle({10, 400, 990, 470}, 0));
  EXPECT_FALSE(ShowsOwnVehicle({10, 270, 990, 495}, 0));
  EXPECT_FALSE(ShowsOwnVehicle({10, 400, 150, 495}, 0));

  std::vector cars{CarAt(0, 0.99, {{0, 1}}), CarAt(0, 0.6, {{0, 0.6F}})};
  cars[0].is_own_vehicle = true;
  EXPECT_THAT(Statuses(Assemble(cars, {0.25, 0.1})), ElementsAre(kWeak, kKept));
  EXPECT_THAT(Statuses(Assemble(cars, {0, 0.1})), ElementsAre(kKept, kDuplicate));
}

TEST(GroupAcrossCameras, JoinsOneCandidateOfEachCameraByPlaceClassAndStrength) {
  std::vector cars{CarAt(0, 0.9),          CarAt(0.5, 0.8),      CarAt(0.1, 0.7, {}, 1),
                   CarAt(0.2, 0.6, {}, 2), CarAt(0, 0.5, {}, 3), CarAt(0, 0.1, {}, 4),
                   CarAt(4.1, 0.4, {}, 5)};
  cars[4].class_index = 1;
  std::vector<std::vector<double>> scores;
  for (const CandidateGroup& group : GroupAcrossCameras(cars, {}, 0.25)) {
    scores.emplace_back();
    for (const Candidate& car : group) scores.back().push_back(car.detector_score);
  }
  EXPECT_THAT(scores, ElementsAre(ElementsAre(0.9, 0.7, 0.6), ElementsAre(0.8), ElementsAre(0.5),
                                  ElementsAre(0.4), ElementsAre(0.1)));
}

}  // namespace
}  // namespace frustum
