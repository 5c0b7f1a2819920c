#include "propose/coco_classes.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

#include "core/classes.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

struct CocoClass {
  std::string_view name;
  std::string_view alone;                  // What it becomes, unless its own name is wanted.
  std::array<std::string_view, 3> ridden;  // What it may become with a person on it, best first.
  bool is_vehicle = false;
};

constexpr std::array<CocoClass, 6> kCocoClasses{{
    {"person", "Pedestrian"},
    {"bicycle", {}, {"Cyclist"}},
    {"motorcycle", {}, {"Motorcyclist", "Motorcycle", "Cyclist"}},
    {"car", {}, {}, true},
    {"truck", {}, {}, true},
    {"bus", {}, {}, true},
}};

// A bicycle or motorcycle that scores less makes nobody a rider.
constexpr double kLeastMountScore = 0.3;
// Above this IoU, two boxes are taken to show the same thing.
constexpr double kSameThingIou = 0.7;

const CocoClass& CocoClassOf(std::string_view name) {
  static constexpr CocoClass kOther;
  const auto* found = std::ranges::find_if(
      kCocoClasses, [&](const CocoClass& one) { return SameClass(one.name, name); });
  return found == kCocoClasses.end() ? kOther : *found;
}

// Empty if none is.
std::string FirstWanted(std::span<const std::string_view> names,
                        std::span<const std::string> wanted) {
  for (const std::string_view name : names) {
    if (const std::optional<int> place = FindClass(wanted, name)) return wanted[*place];
  }
  return "";
}

// A rider is above the mount's middle, with the head over it and the feet within it.
bool Rides(const Box2d& person, const Box2d& mount) {
  const double middle = (person.left + person.right) / 2;
  return middle > mount.left && middle < mount.right && person.top < mount.top &&
         person.bottom > mount.top + 0.3 * mount.Height() &&
         person.bottom < mount.bottom + 0.1 * mount.Height() &&
         person.Height() < 2.5 * mount.Height() && person.Height() > 0.7 * mount.Height();
}

// The bicycle or motorcycle that a person most likely sits on, or null.
Detection* FindMount(const Box2d& person, std::span<Detection> detections) {
  Detection* best = nullptr;
  const auto overlap = [&](const Detection& other) {
    return other.score * Intersection(person, other.box).Area() / other.box.Area();
  };
  for (Detection& other : detections) {
    if (!CocoClassOf(other.class_name).ridden[0].empty() && other.score >= kLeastMountScore &&
        Rides(person, other.box) && (best == nullptr || overlap(other) > overlap(*best))) {
      best = &other;
    }
  }
  return best;
}

// Clears the class of each box that a rider takes up: the mount's, and the repeats of the person's
// and of the mount's.
void JoinRiders(std::span<Detection> detections, std::span<const std::string> wanted) {
  for (Detection& person : detections) {
    Detection* mount =
        SameClass(person.class_name, "person") ? FindMount(person.box, detections) : nullptr;
    if (mount == nullptr) continue;
    const std::array names = CocoClassOf(mount->class_name).ridden;
    const std::string name = FirstWanted(names, wanted);
    for (Detection& other : detections) {
      const bool is_mount = !CocoClassOf(other.class_name).ridden[0].empty();
      if ((is_mount || SameClass(other.class_name, "person")) &&
          Iou2d(other.box, is_mount ? mount->box : person.box) > kSameThingIou) {
        other.class_name.clear();
      }
    }
    person.class_name = name.empty() ? names[0] : name;
    person.box = {std::min(person.box.left, mount->box.left), person.box.top,
                  std::max(person.box.right, mount->box.right),
                  std::max(person.box.bottom, mount->box.bottom)};
  }
}

// Boxes of one class are left to the 3D model, which can tell which of them fits best.
void DropOtherNamesOfVehicles(std::span<Detection> detections,
                              std::span<const std::string> wanted) {
  std::vector<const Detection*> vehicles;
  for (Detection& one : detections) {
    if (IsCertain(one.score) || !CocoClassOf(one.class_name).is_vehicle ||
        !FindClass(wanted, one.class_name))
      continue;
    const bool is_repeat = std::ranges::any_of(vehicles, [&](const Detection* better) {
      return !SameClass(better->class_name, one.class_name) &&
             Iou2d(better->box, one.box) > kSameThingIou;
    });
    is_repeat ? one.class_name.clear() : vehicles.push_back(&one);
  }
}

}  // namespace

std::vector<Detection> FromCocoClasses(std::vector<Detection> detections,
                                       std::span<const std::string> wanted, bool keeps_all_names) {
  std::vector<std::size_t> order(detections.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t k) { return detections[k].score; });
  std::vector<Detection> best_first;
  best_first.reserve(order.size());
  for (const std::size_t k : order) best_first.push_back(std::move(detections[k]));
  // A model that knows COCO's own `person` was trained on riders as COCO has them.
  if (!FindClass(wanted, "person")) JoinRiders(best_first, wanted);
  if (!keeps_all_names) DropOtherNamesOfVehicles(best_first, wanted);
  for (std::size_t k = 0; k < order.size(); ++k) {
    Detection& detection = detections[order[k]] = std::move(best_first[k]);
    const std::string_view alone = CocoClassOf(detection.class_name).alone;
    if (!alone.empty() && !FindClass(wanted, detection.class_name)) detection.class_name = alone;
  }
  return detections;
}

bool MayBecomeWanted(std::string_view name, std::span<const std::string> wanted) {
  const CocoClass& known = CocoClassOf(name);
  return FindClass(wanted, name) || FindClass(wanted, known.alone) ||
         !FirstWanted(known.ridden, wanted).empty();
}

}  // namespace frustum
