#include "correct/lost_corrections.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "correct/box_changes.hpp"

namespace frustum {
namespace {

bool HasKeptNear(std::span<const FrameObject> objects, const FrameObject& one, double metres,
                 const auto& fits) {
  return std::ranges::any_of(objects, [&](const FrameObject& other) {
    return other.status == ObjectStatus::kKept &&
           (other.box.center - one.box.center).norm() <= metres && fits(other);
  });
}

}  // namespace

const FrameObject* FindLostCorrection(std::span<const FrameObject> original,
                                      std::span<const FrameObject> earlier,
                                      std::span<const FrameObject> later, double drift) {
  for (const FrameObject& one : original) {
    const auto is_same = [&](const FrameObject& other) {
      return SameClass(other.class_name, one.class_name) && CornerGap(other.box, one.box) <= drift;
    };
    if (one.status == ObjectStatus::kKept && HasKeptNear(later, one, drift, is_same) &&
        !HasKeptNear(earlier, one, drift, is_same))
      return &one;
  }
  for (const FrameObject& one : earlier) {
    const auto is_any = [](const FrameObject&) { return true; };
    const double reach = one.box.size.x() / 2;
    if (one.status == ObjectStatus::kKept && !HasKeptNear(original, one, reach, is_any) &&
        !HasKeptNear(later, one, reach, is_any))
      return &one;
  }
  return nullptr;
}

}  // namespace frustum
