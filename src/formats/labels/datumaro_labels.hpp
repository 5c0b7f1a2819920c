#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/labels/lidar_labels.hpp"

// CVAT's "Datumaro 3D" annotations: a JSON file with the cuboids of all frames, often in a zip
// file.

namespace frustum {

inline constexpr std::size_t kMaxDatumaroBytes = std::size_t{1} << 30;

/// `path` is the zip file or the JSON file, or a
/// folder that holds `annotations/*.json`, `default.json` or `annotations.zip`. Unset for a folder
/// that has none of these.
std::optional<LabelsByFrame> ReadDatumaroLabels(const std::filesystem::path& path);

}  // namespace frustum
