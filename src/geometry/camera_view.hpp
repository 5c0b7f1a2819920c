#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/frustum.hpp"
#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"
#include "frustum/projector.hpp"
#include "geometry/box_window.hpp"

namespace frustum {

/// A point of the scan that the camera sees.
struct ViewPoint {
  Eigen::Vector3d in_level;
  double u = 0;
  double v = 0;
  std::uint32_t scan_index = 0;
  float intensity = 0;
  std::array<std::uint8_t, 3> rgb{};
};

/// A scan projected into its camera, once, so that many frustums can be cut from it.
///
/// Every box is clipped to the image first, so a scan that was cut to the camera's view gives the
/// same frustums as a full one. Without an image or its size only the left and top edges are
/// known. Pixels and boxes are as the lens drew them.
class CameraView {
 public:
  /// With a `region` of the image, the points outside it are left out.
  CameraView(const Scan& cloud, const View& seen, double near_clip,
             const std::optional<Box2d>& region = {});

  /// What Bounds() would be.
  static Box2d BoundsOf(const View& view);

  /// In the scan's order.
  const std::vector<ViewPoint>& Points() const { return points_; }
  const Box2d& Bounds() const { return bounds_; }
  Box2d Clip(const Box2d& box) const;

  /// The positions in Points() of those inside `box`.
  std::vector<std::uint32_t> Select(const Box2d& box) const;
  /// Appends those outside `box` but within `margin` of it, as a share of its clipped size.
  void SelectMargin(const Box2d& box, double margin, std::vector<std::uint32_t>& selection) const;

  /// The azimuth in the level frame of the point 20 m ahead that projects to (u, v).
  double RayAngle(double u, double v) const;

  BoxWindow Window(const Box2d& box) const;

  /// The selected points with their nine channels, in the frustum frame of `box`.
  Frustum Cut(const Box2d& box, std::span<const std::uint32_t> selection, int class_index) const;

 private:
  std::vector<ViewPoint> Project(const Scan& cloud, const Image& image,
                                 const Calibration& calibration, double near_clip,
                                 std::size_t first) const;
  double CenterAngle(const Box2d& clipped) const;
  Eigen::Matrix3d OffsetsFromIdealPixels(const Box2d& clipped) const;

  Projector projector_;
  bool has_ideal_lens_;
  Projection image_from_level_;  // To the pixels of an ideal lens.
  Box2d bounds_;
  Box2d region_;
  Box2d likely_image_;  // The same as bounds_, unless the image is missing.
  std::vector<ViewPoint> points_;
};

}  // namespace frustum
