#pragma once

#include <filesystem>

#include "frustum/calibration.hpp"

namespace frustum {

/// Reads the left colour camera from a KITTI object or tracking calibration. The camera frame is
/// the rectified one, and `level_from_camera` is left as the identity.
Calibration ReadKittiCalibration(const std::filesystem::path& path);

void WriteKittiCalibration(const std::filesystem::path& path, const Calibration& calibration);

}  // namespace frustum
