#pragma once

#include <memory>

#include "train/training/device_graph.hpp"

namespace frustum {

/// A CUDA graph on a GPU, and its likeness on a CPU. The likeness records LibTorch's operators with
/// the memory and the host's numbers that they were given, and replays exactly those. Its capture
/// is broken by any operator that a GPU cannot capture, or would first have to compile.
///
/// It cannot see the CPU's fused training kernels, which no GPU uses. So a CPU must be in bf16,
/// where it takes a GPU's path, or not fuse.
std::unique_ptr<DeviceGraph> MakeGraphOnAnyDevice(const Device& device);

}  // namespace frustum
