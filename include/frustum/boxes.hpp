#pragma once

#include <string>

#include <Eigen/Core>

namespace frustum {

/// An axis-aligned rectangle in an image, in pixels. Its left and top edges are inside it, and its
/// right and bottom edges are outside.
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

/// An upright 3D box in KITTI's convention: x points right, y down and z forward, in metres.
struct KittiBox {
  Eigen::Vector3d bottom_center = Eigen::Vector3d::Zero();
  double length = 0;  ///< Along the box's own x axis.
  double width = 0;   ///< Along the box's own z axis.
  double height = 0;
  double heading = 0;  ///< The rotation about the y axis, in radians: KITTI's `rotation_y`.

  Eigen::Vector3d Center() const { return bottom_center - Eigen::Vector3d(0, height / 2, 0); }
  Eigen::Vector3d Size() const { return {length, width, height}; }
};

/// An object in an image, as a 2D detector reports it.
struct Detection {
  std::string class_name;
  Box2d box;
  double score = 1;
};

}  // namespace frustum
