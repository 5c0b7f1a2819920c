#pragma once

#include "core/device.hpp"
#include "core/reporter.hpp"

namespace frustum {

/// The device for inference. It loads LibTorch only for a network that needs it, for a GPU, or for
/// a device that is not to fuse.
Device ChooseInferenceDevice(const DeviceOptions& options, bool needs_torch, Reporter& reporter);

}  // namespace frustum
