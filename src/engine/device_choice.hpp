#pragma once

#include "core/device.hpp"
#include "core/reporter.hpp"

namespace frustum {

/// The device for inference. It loads LibTorch only for a network that needs it, for a GPU, or for
/// a device that is not to fuse.
Device ChooseInferenceDevice(const DeviceOptions& options, bool needs_torch, Reporter& reporter);

/// The device for DETR. On a CPU its `auto` precision is bf16, if the processor has instructions
/// for that type and oneDNN is there to use them.
Device ChooseDetrDevice(const DeviceOptions& options, Reporter& reporter);

}  // namespace frustum
