#pragma once

#include "formats/calibration/rig_file.hpp"

namespace frustum {

/// One camera's calibration, not yet levelled, from its table in the rig file and the files that
/// the table names. What is wrong with the table is thrown as an OptionError.
Calibration ReadRigCamera(const RigFile& file, const RigCamera& entry, Reporter& reporter);

/// What the table and its calibration file say of the camera itself.
CameraFile ReadRigOptics(const RigFile& file, const RigCamera& entry);

}  // namespace frustum
