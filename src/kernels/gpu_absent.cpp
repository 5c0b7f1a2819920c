// Stands in for gpu_mlp.cu in a build without CUDA.

#include "kernels/gpu_mlp.hpp"

namespace frustum {

std::unique_ptr<GpuMlp> GpuMlp::Create(Kind /*kind*/, Input /*input*/,
                                       std::span<const Layer> /*layers*/, int /*device*/) {
  return nullptr;
}

}  // namespace frustum
