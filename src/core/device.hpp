#pragma once

#include <optional>
#include <string>

// Where and how the networks run.

namespace frustum {

struct DeviceOptions {
  std::string device = "auto";     ///< auto, cpu, cuda or cuda:N.
  std::string precision = "auto";  ///< auto, fp32 or bf16.
  bool fused = true;
  bool graphs = true;
  /// Among the ranks on this machine, which `auto` and `cuda` spread over its GPUs.
  int local_rank = 0;
  /// How many threads LibTorch and ONNX Runtime are to use for one call of inference. For LibTorch
  /// that is a setting of the whole process, so the library leaves it unset.
  std::optional<int> threads;

  /// Of the names. Whether there is such a device, only LibTorch can say.
  void Check() const;
};

struct Device {
  std::optional<int> cuda_index;  ///< Unset for the CPU.
  /// Runs the per-point layers in bf16. The first layer, the dense layers, the losses and the
  /// weights stay in fp32.
  bool bf16 = false;
  /// Whether to use frustum's own kernels and, in training on a GPU, a CUDA graph.
  bool fused = true;
  /// False keeps the fused kernels, but not the CUDA graph.
  bool graphs = true;

  std::string Name() const;
  bool UsesEngine() const { return !cuda_index && fused; }
  bool UsesGraphs() const { return cuda_index && fused && graphs; }
};

}  // namespace frustum
