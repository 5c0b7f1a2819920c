#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/kitti_label.hpp"
#include "geometry/camera_view.hpp"

namespace frustum {

/// Objects lower than this in the image, in pixels, are neither trained on nor scored.
inline constexpr double kMinObjectHeight = 25;

/// A labelled object with the points of its frustum.
struct TrueObject {
  KittiBox box_in_level;
  std::vector<std::uint32_t> selection;  ///< Positions in the view's points.
  std::vector<std::uint8_t> foreground;  ///< For each of those, 1 inside the 3D box.
};

/// For each selected point, 1 when it is inside the box.
std::vector<std::uint8_t> MarkForeground(const CameraView& view,
                                         std::span<const std::uint32_t> selection,
                                         const KittiBox& box_in_level);

/// The object of a label, if it is one that training and the point metrics count: it has a 3D box
/// that holds a point of its frustum, and is at least kMinObjectHeight high.
std::optional<TrueObject> FindTrueObject(const CameraView& view, const KittiLabel& label,
                                         const Calibration& calibration);

}  // namespace frustum
