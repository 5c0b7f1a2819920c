#pragma once

#include "formats/calibration/rig_correction.hpp"
#include "witness/look.hpp"

// Pairs of proposals and 2D boxes measure by how much each camera is turned, and its clock is off.

namespace frustum::witness {

struct RigDiagnosis {
  bool IsSound() const { return findings.empty(); }

  std::vector<CameraCorrection> corrections;  ///< For each camera. None without strong evidence.
  std::vector<std::string> findings;          ///< A sentence for each fault.
};

/// Whether one rig file calibrates all of these frames, so that a corrected one can take its place.
bool HasOneRigFile(const FrameSource& source, std::span<const std::string> ids);

/// A clock can be tested only where there are poses, and the vehicle moves.
RigDiagnosis DiagnoseRig(const FrameSource& source, std::span<const Look> looks);

}  // namespace frustum::witness
