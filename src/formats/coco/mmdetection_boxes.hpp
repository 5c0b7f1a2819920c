#pragma once

#include <filesystem>
#include <vector>

#include "formats/yolo/box_classes.hpp"
#include "frustum/boxes.hpp"

namespace frustum {

/// Reads the JSON file that mmdetection's inferencer writes for one image. It has the lists
/// `labels`, which count from 0, `scores`, and `bboxes`, each of which is two corners in pixels.
std::vector<Detection> ReadMmdetectionBoxes(const std::filesystem::path& path,
                                            const BoxClasses& classes);

/// Whether a JSON file is of that form. Only a small file can be.
bool IsMmdetectionFile(const std::filesystem::path& path);

}  // namespace frustum
