#pragma once

#include <filesystem>
#include <optional>

#include "results/output_folder.hpp"
#include "witness/rig_diagnosis.hpp"

namespace frustum {

/// Writes the source's rig with the diagnosis's corrections into the output folder, says so, and
/// returns its path. For a sound rig, it removes the one that an earlier run wrote. The folder's
/// lock must be held.
std::optional<std::filesystem::path> KeepCorrectedRig(const witness::RigDiagnosis& diagnosis,
                                                      const FrameSource& source,
                                                      const OutputFolder& output,
                                                      Reporter& reporter);

}  // namespace frustum
