#include "gpu/backend.hpp"

#ifdef FRUSTUM_WITH_CUDA

#include <algorithm>
#include <stdexcept>

#include <cuda_runtime_api.h>

namespace frustum::gpu {
namespace {

void Check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// The current device stays 0, so that with several GPUs a GpuMlp has to choose its own.
class Cuda final : public Backend {
 public:
  explicit Cuda(int device) : device_(device) {}

  std::unique_ptr<GpuMlp> Create(GpuMlp::Kind kind, GpuMlp::Input input,
                                 std::span<const GpuMlp::Layer> layers) override {
    return GpuMlp::Create(kind, input, layers, device_);
  }

  std::shared_ptr<void> Allocate(std::size_t bytes) override {
    void* memory = nullptr;
    Check(cudaMallocManaged(&memory, std::max<std::size_t>(bytes, 1)));
    return {memory, cudaFree};
  }

  // Through a graph, whose capture fails if anything allocates or waits.
  void Finish(const std::function<void(void*)>& queue) override {
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    Check(cudaSetDevice(device_));
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    Check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    Check(cudaSetDevice(0));
    queue(stream);
    Check(cudaSetDevice(device_));
    Check(cudaStreamEndCapture(stream, &graph));
    Check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    Check(cudaGraphLaunch(executable, stream));
    Check(cudaStreamSynchronize(stream));
    Check(cudaGraphExecDestroy(executable));
    Check(cudaGraphDestroy(graph));
    Check(cudaStreamDestroy(stream));
    Check(cudaSetDevice(0));
  }

 private:
  int device_;
};

}  // namespace

std::unique_ptr<Backend> CudaBackend() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return nullptr;
  for (int device = count - 1; device >= 0; --device) {
    int major = 0;
    Check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
    if (major >= 8) return std::make_unique<Cuda>(device);
  }
  return nullptr;
}

}  // namespace frustum::gpu

#else

std::unique_ptr<frustum::gpu::Backend> frustum::gpu::CudaBackend() { return nullptr; }

#endif
