#pragma once

#include <span>
#include <string>
#include <vector>

#include "frustum/boxes.hpp"

// From the boxes of a detector that was trained on COCO to those that a 3D model wants.

namespace frustum {

/// Gives each box of a road user the first of its possible classes that is `wanted`. A person and
/// the bicycle or motorcycle that they sit on become one rider. Of a detector's boxes of different
/// vehicle classes on one vehicle, the best stays, unless `keeps_all_names` is set. Every box keeps
/// its place, and one that is dropped gets an empty class name. The boxes are of an upright image.
std::vector<Detection> FromCocoClasses(std::vector<Detection> detections,
                                       std::span<const std::string> wanted,
                                       bool keeps_all_names = false);

/// Whether FromCocoClasses() can give a box of this class a class that is wanted.
bool MayBecomeWanted(std::string_view name, std::span<const std::string> wanted);

}  // namespace frustum
