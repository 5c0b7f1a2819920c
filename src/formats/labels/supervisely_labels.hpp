#pragma once

#include <filesystem>
#include <optional>

#include "formats/labels/lidar_labels.hpp"

// Supervisely's cuboids, which CVAT also exports as "Sly Point Cloud Format".

namespace frustum {

/// `path` is a folder with `ID.pcd.json` for each frame, a zip file that has such a folder `ann`,
/// or an episode's folder with `annotation.json` and `frame_pointcloud_map.json`. Unset for any
/// other.
std::optional<LabelsByFrame> ReadSuperviselyLabels(const std::filesystem::path& path);

}  // namespace frustum
