#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/example.hpp"
#include "core/frustum.hpp"
#include "core/kitti_label.hpp"
#include "geometry/camera_view.hpp"

namespace frustum {

/// How far past each side of a 2D box its points are kept, as a share of its size.
inline constexpr double kFrustumMargin = 0.2;

/// All that is known of a training object but its points.
struct ObjectRecord {
  int class_index = 0;
  std::size_t inside_count = 0;  ///< How many points are in the 2D box, not in the margin.
  double angle = 0;              ///< As in Frustum.
  double ray_step = 0;           ///< What one unit of du adds to tan(angle).
  Box2d box2d;                   ///< In pixels, clipped to the image.
  Box2d image_bounds;            ///< In du and dv.
  KittiBox box;                  ///< In the frustum frame.
  BoxWindow window;
};

/// A labelled frustum with a margin, from which a moved 2D box can be cut for every batch. The
/// first `inside_count` points are exactly the frustum that inference would cut.
struct TrainingObject {
  ObjectRecord record;
  std::vector<FrustumPoint> points;
  std::vector<std::uint8_t> foreground;

  /// Whether no point is on an object, as behind a detector's false box.
  bool IsEmpty() const { return std::ranges::find(foreground, 1) == foreground.end(); }
};

/// The frustum that inference would cut with `margin`, which is at most kFrustumMargin.
Frustum CutFrustum(const TrainingObject& object, double margin);

/// Works out the window from the rest of an object, taking the camera as level and its pixels as
/// square.
BoxWindow EstimateWindow(const TrainingObject& object);

/// The objects of `classes` that FindTrueObject() accepts, in the labels' order.
std::vector<TrainingObject> ExtractTrainingObjects(const CameraView& view,
                                                   const Calibration& calibration,
                                                   std::span<const KittiLabel> labels,
                                                   std::span<const std::string> classes);

/// Unset if the example's 2D box holds no point. A frustum of more than `most_points` keeps about
/// that many, drawn at random.
std::optional<TrainingObject> ExtractExample(const CameraView& view, const Calibration& calibration,
                                             const Example& example, int class_index,
                                             std::size_t most_points);

}  // namespace frustum
