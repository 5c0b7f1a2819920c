#pragma once

#include <vector>

#include "core/kitti_label.hpp"
#include "formats/labels/lidar_labels.hpp"

// From labels in the LiDAR frame to the labels of one camera, as KITTI would have them.

namespace frustum {

/// In the camera's frame. A label that was not sighted in `view` is left without a 2D box.
std::vector<KittiLabel> InCameraFrame(std::span<const FrameObject> labels,
                                      const Calibration& calibration,
                                      std::optional<std::size_t> view = {});

/// Whether a label has the 2D box that tools write when they know no camera.
bool LacksBox2d(const KittiLabel& label);

/// Gives each such label the outline of its 3D box within the view, or drops it if that is empty.
/// `originals` are the same labels in the LiDAR frame, if their boxes are to keep their tilt.
void ProjectLabels(const View& view, std::vector<KittiLabel>& labels,
                   std::span<const FrameObject> originals = {});

/// Both steps, for a view whose size is known.
std::vector<KittiLabel> LabelsInView(std::span<const FrameObject> labels, const View& view);

/// The rectangle around the part of a box that is in the view's image. Empty if none is.
Box2d OutlineIn(const View& view, const LidarBox& box);

}  // namespace frustum
