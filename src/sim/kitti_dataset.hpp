#pragma once

#include <filesystem>
#include <span>

#include "core/kitti_label.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// Writes a labelled scene into `root` in KITTI's object layout.
void WriteKittiScene(const std::filesystem::path& root, const Frame& scene,
                     std::span<const KittiLabel> labels);

}  // namespace frustum
