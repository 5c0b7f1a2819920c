#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "core/reporter.hpp"
#include "core/sweep.hpp"
#include "sources/scene_files.hpp"

namespace frustum {

/// A LiDAR beside a drive's main one. Its scans have the names of the main one's.
struct FurtherLidar {
  LidarMount mount;
  SceneFiles scans;
};

/// Those in `root/lidars` that have a mount. Warns of the others, and of scans that have no frame.
/// `main_scans` may be empty, if they are not known.
std::vector<FurtherLidar> ListFurtherLidars(const std::filesystem::path& root,
                                            std::span<const LidarMount> mounts,
                                            const SceneFiles& main_scans, Reporter& reporter);

}  // namespace frustum
