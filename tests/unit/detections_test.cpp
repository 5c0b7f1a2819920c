// From a detector's boxes to those that the 3D model gets, and the folder that keeps them.

#include "core/classes.hpp"
#include "propose/coco_classes.hpp"
#include "propose/kept_boxes.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using testing::ElementsAre;

std::vector<std::string> ClassesAfterMapping(const std::vector<Detection>& detections,
                                             const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  for (const Detection& one : FromCocoClasses(detections, wanted)) {
    if (!one.class_name.empty()) names.push_back(one.class_name);
  }
  return names;
}

TEST(CocoClasses, APersonOnABicycleIsACyclistAndOneBesideItIsNot) {
  const std::vector<Detection> found = FromCocoClasses({{"person", {30, 0, 60, 80}, 0.9},
                                                        {"bicycle", {10, 40, 90, 100}, 0.8},
                                                        {"person", {95, 10, 120, 100}, 0.7},
                                                        {"bicycle", {200, 40, 280, 100}, 0.6}},
                                                       DefaultClasses());
  EXPECT_THAT(found, ElementsAre(testing::Field(&Detection::class_name, "Cyclist"),
                                 testing::Field(&Detection::class_name, ""),
                                 testing::Field(&Detection::class_name, "Pedestrian"),
                                 testing::Field(&Detection::class_name, "bicycle")));
  EXPECT_EQ(found[0].box, (Box2d{10, 0, 90, 100}));
}

TEST(CocoClasses, ARiderIsOneObjectOfTheNearestClassThatTheModelHas) {
  const std::vector<Detection> boxes{{"person", {30, 0, 60, 80}, 0.9},
                                     {"motorcycle", {10, 40, 90, 100}, 0.8},
                                     {"person", {31, 1, 60, 82}, 0.7},
                                     {"bicycle", {11, 41, 90, 100}, 0.4}};
  EXPECT_THAT(ClassesAfterMapping(boxes, {"Pedestrian", "Cyclist"}), ElementsAre("Cyclist"));
  EXPECT_THAT(ClassesAfterMapping(boxes, {"Cyclist", "Motorcyclist"}), ElementsAre("Motorcyclist"));
  EXPECT_THAT(ClassesAfterMapping(boxes, {"Cyclist", "Motorcycle", "Bicycle"}),
              ElementsAre("Motorcycle"));
  EXPECT_THAT(ClassesAfterMapping(boxes, {"person"}),
              ElementsAre("person", "motorcycle", "person", "bicycle"));
}

TEST(CocoClasses, AVehicleKeepsTheBestOfItsNamesThatTheModelHas) {
  const std::vector<Detection> boxes{{"car", {0, 0, 100, 60}, 0.6},
                                     {"truck", {1, 0, 100, 62}, 0.9},
                                     {"car", {200, 0, 300, 60}, 0.5}};
  EXPECT_THAT(ClassesAfterMapping(boxes, {"Car", "Truck"}), ElementsAre("truck", "car"));
  EXPECT_THAT(ClassesAfterMapping(boxes, {"Car"}), ElementsAre("car", "truck", "car"));
  EXPECT_EQ(
      FromCocoClasses(boxes, std::vector<std::string>{"Car", "Truck"}, /*keeps_all_names=*/true)[0]
          .class_name,
      "car");
}

TEST(KeptBoxes, OfVersion1AreReadForTheirModelAndImageAlone) {
  const std::filesystem::path folder = FRUSTUM_FIXTURES "/detections_1";
  const std::vector<Category> categories{{"person", 1}, {"traffic cone", 2}};
  View view{.image = {4, 2, std::vector<std::uint8_t>(24, 7)}};
  const KeptBoxes kept(folder, "0badcafe", categories);
  const std::vector<Detection> found =
      kept.Read("front/0001", view, 0).value_or(std::vector<Detection>());
  EXPECT_THAT(found, ElementsAre(testing::FieldsAre("traffic cone", Box2d{1, 0.5, 3, 2}, 0.75,
                                                    std::nullopt, 0, std::nullopt)));
  EXPECT_FALSE(KeptBoxes(folder, "0badcaff", categories).Read("front/0001", view, 0));
  view.image.rgb.back() = 8;
  EXPECT_FALSE(kept.Read("front/0001", view, 0));
}

}  // namespace
}  // namespace frustum
