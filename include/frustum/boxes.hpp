#pragma once

#include <cstddef>
#include <optional>
#include <string>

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

/// A score of exactly 1 stands for a box that a person drew, whose class is never changed.
inline bool IsCertain(double score) { return score == 1; }

/// An object in an image, as a 2D detector reports it or a person drew it.
struct Detection {
  std::string class_name;  ///< COCO's names, such as `person`, are understood too.
  Box2d box;  ///< In the image's pixels as they are stored, however the camera is rolled.
  double score = 1;
  std::optional<int> track{};  ///< Its id, if a 2D tracker has followed the object.
  std::size_t line = 0;        ///< The line of the file that it was read from, or 0.
  /// frustum's own detectors and loaders set this for a camera that is rolled by an odd angle: the
  /// tighter box around the object in the image turned upright.
  std::optional<Box2d> upright_box{};
};

}  // namespace frustum
