#include <string>
#include <utility>

#include <cuda_runtime.h>

#include "frustum/error.hpp"
#include "kernels/gpu_kernel.hpp"
#include "kernels/gpu_mlp.hpp"
#include "kernels/gpu_plan.hpp"

namespace frustum {
namespace gpu {
namespace {

template <int kIndex>
constexpr int kResidentBlocks = kChains[kIndex].BlocksPerMultiprocessor();

template <int kIndex>
__global__ void __launch_bounds__(kThreads, kResidentBlocks<kIndex>)
    FusedMlp(const Arguments arguments) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ uint4 shared[];
  RunThread<kIndex>(arguments, reinterpret_cast<char*>(shared));
#else
  __trap();  // CanRun() refuses this code.
#endif
}

template <int... kIndices>
const void* KernelOf(std::size_t index, std::integer_sequence<int, kIndices...> /*all*/) {
  return std::array{reinterpret_cast<const void*>(&FusedMlp<kIndices>)...}[index];
}

// The runtime remembers a failure, and the next caller to check would take it for its own.
bool Succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void Check(cudaError_t status, const char* action) {
  if (Succeeded(status)) return;
  throw Error(std::string("fused GPU layers: cannot ") + action + ": " +
              cudaGetErrorString(status));
}

// Makes a device this thread's current one for a while.
class DeviceGuard {
 public:
  explicit DeviceGuard(int device) : device_(device) {
    Check(cudaGetDevice(&previous_), "find the current device");
    if (previous_ != device_) Check(cudaSetDevice(device_), "choose the device");
  }
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard() {
    if (previous_ != device_) Succeeded(cudaSetDevice(previous_));
  }

 private:
  int device_;
  int previous_ = 0;
};

// Asks about the code that the current card would run rather than about the card: a new card may
// be given code that was compiled for an old one, or none.
bool CanRun(const void* kernel) {
  cudaFuncAttributes attributes{};
  return Succeeded(cudaFuncGetAttributes(&attributes, kernel)) && attributes.ptxVersion >= 80;
}

struct FreeOnDevice {
  void operator()(void* memory) const { Succeeded(cudaFree(memory)); }
};
using DeviceMemory = std::unique_ptr<void, FreeOnDevice>;

// Waits until the words have arrived, since any stream may read them next.
DeviceMemory Upload(std::span<const std::uint32_t> words) {
  void* address = nullptr;
  Check(cudaMalloc(&address, words.size_bytes()), "allocate the weights");
  DeviceMemory memory(address);
  Check(cudaMemcpyAsync(address, words.data(), words.size_bytes(), cudaMemcpyHostToDevice,
                        cudaStreamPerThread),
        "copy the weights");
  Check(cudaStreamSynchronize(cudaStreamPerThread), "copy the weights");
  return memory;
}

class CudaMlp final : public GpuMlp {
 public:
  // `device` must be the current one.
  CudaMlp(const Plan& plan, const void* kernel, std::span<const Layer> layers, int device)
      : plan_(plan),
        kernel_(kernel),
        device_(device),
        shared_bytes_(kChains[plan.Index()].SharedBytes()),
        packed_(Upload(plan.Pack(layers))) {
    Check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_),
          "reserve shared memory");
  }

  void Run(const Tiles& tiles, void* out, void* stream) const override {
    if (tiles.count == 0) return;
    Arguments arguments = plan_.Bind(tiles, packed_.get(), out);
    void* parameter = &arguments;
    const DeviceGuard guard(device_);
    Check(cudaLaunchKernel(kernel_, Plan::Blocks(tiles), kThreads, &parameter, shared_bytes_,
                           static_cast<cudaStream_t>(stream)),
          "launch the kernel");
  }

 private:
  Plan plan_;
  const void* kernel_;
  int device_;
  int shared_bytes_;
  DeviceMemory packed_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<GpuMlp> GpuMlp::Create(Kind kind, Input input, std::span<const Layer> layers,
                                       int device) {
  const std::optional<gpu::Plan> plan = gpu::Plan::Find(kind, input, layers);
  int devices = 0;
  if (!plan || !gpu::Succeeded(cudaGetDeviceCount(&devices)) || devices == 0) return nullptr;
  const gpu::DeviceGuard guard(device);
  const void* kernel =
      gpu::KernelOf(plan->Index(), std::make_integer_sequence<int, gpu::kChains.size()>());
  if (!gpu::CanRun(kernel)) return nullptr;
  return std::make_unique<gpu::CudaMlp>(*plan, kernel, layers, device);
}

}  // namespace frustum
