#include <fstream>

#include <ATen/detail/CUDAHooksInterface.h>
#include <H5public.h>
#include <fmt/format.h>
#include <tbb/info.h>
#include <tbb/version.h>
#include <torch/version.h>
#ifdef FRUSTUM_WITH_CUDA
#include <cuda_runtime_api.h>
#endif
#ifdef FRUSTUM_WITH_NCCL
#include <nccl.h>
#endif

#include "core/version.hpp"
#include "io/http.hpp"
#include "kernels/strip_kernel.hpp"
#include "train/doctor/doctor.hpp"
#include "train/runtime/launcher.hpp"

namespace frustum {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

// The rest of the first line of a system file that has `mark`.
std::string After(const char* path, std::string_view mark, const char* otherwise) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (const std::size_t at = line.find(mark); at != std::string::npos) {
      return line.substr(std::min(line.find_first_not_of(" \t:", at + mark.size()), line.size()));
    }
  }
  return otherwise;
}

#ifdef FRUSTUM_WITH_CUDA
void AddCuda(Rows& rows) {
  const auto dotted = [](int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
  };
  int driver = 0;
  static_cast<void>(cudaDriverGetVersion(&driver));
  rows.emplace_back("CUDA", fmt::format("{}; the driver runs {}", dotted(CUDART_VERSION),
                                        driver == 0 ? "none" : "up to " + dotted(driver)));
  const long cudnn = at::detail::getCUDAHooks().versionCuDNN();
  rows.emplace_back("cuDNN",
                    fmt::format("{}.{}.{}", cudnn / 10000, cudnn / 100 % 100, cudnn % 100));
#ifdef FRUSTUM_WITH_NCCL
  rows.emplace_back("NCCL", fmt::format("{}.{}.{}", NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH));
#endif
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    rows.emplace_back("GPUs", fmt::format("none: {}", cudaGetErrorString(error)));
  }
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu{};
    static_cast<void>(cudaGetDeviceProperties(&gpu, index));
    rows.emplace_back(fmt::format("cuda:{}", index),
                      fmt::format("{}, compute capability {}.{}, {} MiB", gpu.name, gpu.major,
                                  gpu.minor, gpu.totalGlobalMem >> 20));
  }
}
#else
void AddCuda(Rows& rows) { rows.emplace_back("CUDA", "not in this build"); }
#endif

}  // namespace

Rows DescribeInstallation() {
  Rows rows{
      {"frustum", kVersion},
      {"LibTorch", TORCH_VERSION},
      {"oneTBB", TBB_runtime_version()},
      {"HDF5", fmt::format("{}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE)},
      {"MPI", DescribeMpi()},
      {"libcurl", DescribeCurl()},
      {"cpu", fmt::format("{}, {} cores, with {}", After("/proc/cpuinfo", "model name", "unknown"),
                          tbb::info::default_concurrency(), StripKernels()[0]->name)},
      {"Memory", After("/proc/meminfo", "MemAvailable", "unknown") + " available"},
      {"NVIDIA driver", After("/proc/driver/nvidia/version", "NVRM version", "none")}};
  AddCuda(rows);
  return rows;
}

}  // namespace frustum
