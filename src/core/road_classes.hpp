#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The classes of road users, and which of them a detector mistakes for which.

namespace frustum {

/// The class that a model is given for an object that it has no name for.
inline constexpr std::string_view kAnyClass = "Object";

/// The ten classes of the `road` model, and then kAnyClass.
std::vector<std::string> RoadClasses();

/// A name that detectors give to the objects of another class.
struct Mistake {
  std::string_view truth;
  std::string_view name;
  double rate = 0;  ///< The share of those objects that get it.
};

std::span<const Mistake> DetectorMistakes();

/// Whether a detector may call an object of the class `truth` by `name`, rightly or wrongly.
bool MayBeCalled(std::string_view truth, std::string_view name);

/// The place of the first of `classes` that is of the same family as the one at `index`. Cars,
/// vans, trucks and buses are one family, and so are all two-wheelers. Any other class is by
/// itself.
int FamilyOf(std::span<const std::string> classes, int index);

}  // namespace frustum
