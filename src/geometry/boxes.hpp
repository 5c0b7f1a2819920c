#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/kitti_box.hpp"
#include "frustum/boxes.hpp"

namespace frustum {

/// The part that both rectangles cover, which may be empty.
Box2d Intersection(const Box2d& a, const Box2d& b);

/// `box` widened on each side by `share` of its width and height.
Box2d Grown(const Box2d& box, double share);

/// The turn about y that takes +z to (sin angle, 0, cos angle), and adds `angle` to a heading.
Eigen::Matrix3d TurnAboutY(double angle);

/// `box` after turning all of space by TurnAboutY(angle).
KittiBox Turned(const KittiBox& box, double angle);

/// `box` carried between the camera and level frames, which moves it and keeps its heading.
KittiBox Moved(const KittiBox& box, const Transform& target_from_source);

/// An upright box in another frame whose z is up, and which may be tilted a little against its own.
LidarBox Moved(const LidarBox& box, const Transform& target_from_source);

/// The bottom face's corners, counter-clockwise in the (x, z) plane, then those above them.
std::array<Eigen::Vector3d, 8> Corners(const KittiBox& box);

/// Tests many points against one box. Its faces count as inside.
class BoxInterior {
 public:
  explicit BoxInterior(const KittiBox& box);
  explicit BoxInterior(const LidarBox& box)
      : box_from_frame_(box.axes.transpose()), center_(box.center), half_extents_(box.size / 2) {}
  bool Contains(const Eigen::Vector3d& point) const {
    return ((box_from_frame_ * (point - center_)).array().abs() <= half_extents_).all();
  }

  /// The places of the points of a scan that are inside, in order.
  std::vector<std::uint32_t> Select(std::span<const Eigen::Vector3f> points) const;

 private:
  Eigen::Matrix3d box_from_frame_;
  Eigen::Vector3d center_;
  Eigen::Array3d half_extents_;
};

}  // namespace frustum
