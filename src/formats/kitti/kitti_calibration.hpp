#pragma once

#include <filesystem>
#include <optional>

#include "core/reporter.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// Of the raw layout's two files, the one that stands for both.
inline constexpr const char* kRawCalibration = "calib_cam_to_cam.txt";

/// Reads a KITTI object, tracking, odometry or raw calibration, or a Waymo export's. The camera
/// frame is the rectified one, and `level_from_camera` is left as the identity.
Calibration ReadKittiCalibration(const std::filesystem::path& path,
                                 std::optional<int> camera = std::nullopt);

/// That camera as a rig. As in KITTI's labels, its up is the camera's own unless that is tilted.
Rig ReadKittiRig(const std::filesystem::path& path, std::optional<int> camera = {});

/// Whether `path` is a text file, and not plainly another tool's: one that has keys, but none of
/// KITTI's.
bool IsKittiCalibration(const std::filesystem::path& path);

/// Warns of distortion in a calibration whose layout has undistorted images alone.
void WarnOfKittiDistortion(const std::filesystem::path& path, Reporter& reporter);

/// The camera that is read by default: 2, or in a Waymo export 0.
int DefaultCamera(const std::filesystem::path& path);

/// The other file that `path` needs, if it is of the raw layout; otherwise `path`.
std::filesystem::path LidarCalibrationPath(const std::filesystem::path& path);

void WriteKittiCalibration(const std::filesystem::path& path, const Calibration& calibration);

}  // namespace frustum
