# Adds the CUDA kernels to the kernels module where LibTorch has CUDA. Its package has then enabled
# the language, and turned TORCH_CUDA_ARCH_LIST into flags.

if(NOT TARGET torch_cuda)
  target_sources(frustum_kernels PRIVATE kernels/gpu_absent.cpp)
  return()
endif()

target_sources(frustum_kernels PRIVATE kernels/gpu_mlp.cu)
set_target_properties(frustum_kernels PROPERTIES
  CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON
  CUDA_RUNTIME_LIBRARY Shared)  # The one that LibTorch uses, so that there is only one.
# Device code calls the constexpr members of std::array.
target_compile_options(frustum_kernels PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
target_link_libraries(frustum_kernels PRIVATE CUDA::cudart)
