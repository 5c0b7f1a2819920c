#include <string>

#include <cuda_runtime.h>

#include "frustum/error.hpp"
#include "train/models/pointnet/batch_stages.hpp"

namespace frustum {
namespace {

constexpr int kStageThreads = 512;

struct Block {
  template <typename Work>
  FRUSTUM_ANYWHERE static void ForEach([[maybe_unused]] int count,
                                       [[maybe_unused]] const Work& work) {
#ifdef __CUDA_ARCH__
    for (int i = static_cast<int>(threadIdx.x); i < count; i += kStageThreads) work(i);
    __syncthreads();
#endif
  }
};

__global__ void __launch_bounds__(kStageThreads) RunStage(const Stage stage) {
  StageWork<Block>(stage, blockIdx.x).Run();
}

}  // namespace

void LaunchStage(const Stage& stage, int frustums, void* stream) {
  RunStage<<<frustums, kStageThreads, 0, static_cast<cudaStream_t>(stream)>>>(stage);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    throw Error(std::string("fused GPU geometry: cannot launch the kernel: ") +
                cudaGetErrorString(status));
  }
}

}  // namespace frustum
