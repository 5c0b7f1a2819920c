#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "kernels/gpu_mlp.hpp"

namespace frustum::gpu {

/// Somewhere to run a GpuMlp.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::unique_ptr<GpuMlp> Create(GpuMlp::Kind kind, GpuMlp::Input input,
                                         std::span<const GpuMlp::Layer> layers) = 0;
  /// Memory that both the host and the kernels can use.
  virtual std::shared_ptr<void> Allocate(std::size_t bytes) = 0;
  /// Calls queue(stream), and waits for what it has queued.
  virtual void Finish(const std::function<void(void*)>& queue) = 0;
};

std::unique_ptr<Backend> EmulatedBackend();
/// The last GPU of compute capability 8.0 or more. Null if there is none, or no CUDA in this build.
std::unique_ptr<Backend> CudaBackend();

}  // namespace frustum::gpu
