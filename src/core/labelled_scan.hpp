#pragma once

#include <vector>

#include "frustum/object.hpp"
#include "frustum/scan.hpp"

namespace frustum {

/// A scan whose z axis points up, and all the objects in it.
struct LabelledScan {
  std::vector<Eigen::Vector3f> points;
  std::vector<FrameObject> objects;
};

}  // namespace frustum
