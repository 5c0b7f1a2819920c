#include "train/training/device_graph.hpp"

#ifdef FRUSTUM_WITH_CUDA
#include <optional>

#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#endif

namespace frustum {

#ifdef FRUSTUM_WITH_CUDA

namespace {

// The default stream cannot be captured, so the graph has a stream of its own.
class CudaGraph final : public DeviceGraph {
 public:
  explicit CudaGraph(c10::DeviceIndex gpu)
      : main_(c10::cuda::getCurrentCUDAStream(gpu)),
        side_(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, gpu)) {}

  void WarmUp(const std::function<void()>& work) override {
    const c10::cuda::CUDAStreamGuard on_side(side_);
    Follow(main_, side_);
    try {
      work();
    } catch (...) {
      // After a failed allocation the step is tried again, behind what this attempt has queued.
      Follow(side_, main_);
      throw;
    }
    Follow(side_, main_);
  }

  void BeginCapture() override {
    on_side_.emplace(side_);
    // A graph has a memory pool of its own, and during a capture the allocator cannot release the
    // blocks that the warm-up left in its cache. The step would then need its memory twice.
    c10::cuda::device_synchronize();
    c10::cuda::CUDACachingAllocator::emptyCache();
    // Thread-local, so that the loader's threads may go on calling CUDA.
    graph_.capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
  }

  void EndCapture() override {
    graph_.capture_end();
    on_side_.reset();
    Follow(side_, main_);
  }

  void Replay() override { graph_.replay(); }

 private:
  static void Follow(const c10::cuda::CUDAStream& first, const c10::cuda::CUDAStream& then) {
    at::cuda::CUDAEvent event;
    event.record(first);
    event.block(then);
  }

  c10::cuda::CUDAStream main_;
  c10::cuda::CUDAStream side_;
  at::cuda::CUDAGraph graph_;
  std::optional<c10::cuda::CUDAStreamGuard> on_side_;
};

}  // namespace

std::unique_ptr<DeviceGraph> MakeCudaGraph(const Device& device) {
  if (!device.UsesGraphs()) return nullptr;
  return std::make_unique<CudaGraph>(static_cast<c10::DeviceIndex>(device.cuda_index.value_or(0)));
}

#else

// A build without CUDA is never given a GPU.
std::unique_ptr<DeviceGraph> MakeCudaGraph(const Device& /*device*/) { return nullptr; }

#endif

}  // namespace frustum
