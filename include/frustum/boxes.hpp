#pragma once

#include <string>

#include <Eigen/Core>

namespace frustum {

/// An axis-aligned rectangle in an image. It includes its left and top edges, not the other two.
struct Box2d {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  double Width() const { return right - left; }
  double Height() const { return bottom - top; }
  bool IsEmpty() const { return !(right > left && bottom > top); }
  double Area() const { return IsEmpty() ? 0 : Width() * Height(); }
  bool Contains(double u, double v) const {
    return u >= left && u < right && v >= top && v < bottom;
  }
  bool operator==(const Box2d&) const = default;
};

/// An upright box in a frame with x right, y down and z forward, in metres, as KITTI has it.
struct Box3d {
  Eigen::Vector3d bottom_center = Eigen::Vector3d::Zero();
  double length = 0;  ///< Along the box's own x.
  double width = 0;   ///< Along the box's own z.
  double height = 0;
  double heading = 0;  ///< The turn about y in radians: KITTI's `rotation_y`.

  Eigen::Vector3d Center() const { return bottom_center - Eigen::Vector3d(0, height / 2, 0); }
  Eigen::Vector3d Size() const { return {length, width, height}; }
};

/// An object as a 2D detector sees it.
struct Detection {
  std::string class_name;
  Box2d box;
  double score = 1;
};

}  // namespace frustum
