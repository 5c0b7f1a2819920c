#pragma once

#include <vector>

#include "frustum/frame.hpp"
#include "frustum/object.hpp"
#include "frustum/scan.hpp"

namespace frustum {

/// A scan whose z axis points up, and all the objects in it.
struct LabelledScan {
  std::vector<Eigen::Vector3f> points;
  std::vector<FrameObject> objects;
  Protocol protocol = Protocol::kWhole;  ///< That of the frame that it is from.
};

}  // namespace frustum
