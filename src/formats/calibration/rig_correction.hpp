#pragma once

#include <span>

#include "formats/calibration/rig_file.hpp"

namespace frustum {

/// What is to change about one camera.
struct CameraCorrection {
  /// A rotation vector, in radians, that takes the stated camera frame to the true one.
  Eigen::Vector3d turn = Eigen::Vector3d::Zero();
  double delay = 0;  ///< Is added to the camera's `time_offset`.
};

/// The text of a rig file that is like `file` but for one correction for each camera, and that is
/// to lie in `folder`.
std::string FormatCorrectedRig(const RigFile& file, std::span<const CameraCorrection> corrections,
                               const std::filesystem::path& folder);

}  // namespace frustum
