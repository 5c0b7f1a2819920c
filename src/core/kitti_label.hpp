#pragma once

#include <cmath>
#include <optional>

#include "core/angles.hpp"
#include "core/kitti_box.hpp"
#include "frustum/boxes.hpp"

namespace frustum {

/// One line of a KITTI label or result file.
struct KittiLabel {
  Detection detection;
  double truncation = -1;       ///< The share outside the image; -1 when unknown.
  int occlusion = -1;           ///< 0 none, 1 partly, 2 largely, 3 or -1 unknown.
  std::optional<double> alpha;  ///< The heading relative to the camera's ray.
  std::optional<KittiBox> box;  ///< In the camera frame. DontCare and 2D proposals have none.
};

/// KITTI's alpha for a box in the camera frame.
inline double ObservationAngle(const KittiBox& box) {
  return WrapAngle(box.heading - std::atan2(box.bottom_center.x(), box.bottom_center.z()));
}

}  // namespace frustum
