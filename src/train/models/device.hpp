#pragma once

#include <exception>

#include "core/device.hpp"
#include "core/reporter.hpp"

// The devices as LibTorch sees them. This header is free of LibTorch.

namespace frustum {

/// Whether inference has a kernel for each chain of layers here, which needs bf16 on tensor cores.
bool UsesGpuKernels(const Device& device);

/// Resolves `auto`: the first GPU if there is one, in bf16 from compute capability 8.0. Anything
/// but fp32 on the CPU must first pass MeasureDeviceError(). A GPU that fails in bf16 drops to fp32
/// with a warning, and one that fails in fp32 is an error. The GPU becomes this thread's current
/// one.
Device ChooseDevice(const DeviceOptions& options, Reporter& reporter);

/// Runs a small segmenter forwards and backwards on `device` and on the plain CPU path, and returns
/// the larger of the relative differences in its outputs and in its gradients.
double MeasureDeviceError(const Device& device);

/// Well above the device's rounding, and well below the error of a wrong result, which is near 1.
inline double DeviceTolerance(const Device& device) { return device.bf16 ? 0.25 : 0.01; }

int CountGpus();

/// Whether the GPU has tensor cores for bf16, as those from compute capability 8.0 do.
bool HasFastBf16(int cuda_index);

/// Whether an exception says that the host or a GPU is out of memory, which does no lasting harm.
bool IsOutOfMemory(const std::exception& error);

/// How many threads LibTorch uses for one operation on the CPU.
void SetTorchThreads(int threads);

}  // namespace frustum
