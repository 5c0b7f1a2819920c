#include "core/road_classes.hpp"

#include <algorithm>
#include <array>

#include "core/classes.hpp"

namespace frustum {
namespace {

// Those of cars and vans follow DETR's on KITTI's train frames, which has no name for a van. They
// are lower, since true boxes are among the samples too. The others are estimates.
constexpr auto kMistakes = std::to_array<Mistake>({
    {"Car", "Truck", 0.05},
    {"Car", "Van", 0.01},
    {"Van", "Car", 0.4},
    {"Van", "Truck", 0.25},
    {"Van", "Bus", 0.03},
    {"Truck", "Car", 0.1},
    {"Truck", "Van", 0.02},
    {"Truck", "Bus", 0.04},
    {"Bus", "Truck", 0.08},
    {"Pedestrian", "Cyclist", 0.01},
    {"Cyclist", "Pedestrian", 0.2},
    {"Cyclist", "Bicycle", 0.06},
    {"Cyclist", "Motorcycle", 0.05},
    {"Motorcycle", "Cyclist", 0.05},
    {"Motorcycle", "Bicycle", 0.04},
    {"Motorcycle", "Pedestrian", 0.05},
    {"Bicycle", "Motorcycle", 0.05},
});

}  // namespace

std::vector<std::string> RoadClasses() {
  return {"Car",        "Van",     "Truck", "Bus",     "Pedestrian",          "Cyclist",
          "Motorcycle", "Bicycle", "Cone",  "Barrier", std::string(kAnyClass)};
}

std::span<const Mistake> DetectorMistakes() { return kMistakes; }

int FamilyOf(std::span<const std::string> classes, int index) {
  static const std::array<std::vector<std::string>, 2> kFamilies{
      {{"Car", "Van", "Truck", "Bus"}, {"Cyclist", "Motorcycle", "Bicycle"}}};
  for (const std::vector<std::string>& family : kFamilies) {
    const auto is_member = [&](const std::string& name) {
      return FindClass(family, name).has_value();
    };
    if (is_member(classes[index]))
      return static_cast<int>(std::ranges::find_if(classes, is_member) - classes.begin());
  }
  return index;
}

bool MayBeCalled(std::string_view truth, std::string_view name) {
  return SameClass(truth, name) || std::ranges::any_of(kMistakes, [&](const Mistake& mistake) {
           return SameClass(mistake.truth, truth) && SameClass(mistake.name, name);
         });
}

}  // namespace frustum
