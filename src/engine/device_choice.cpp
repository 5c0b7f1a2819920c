#include "engine/device_choice.hpp"

#include <dlfcn.h>

#include "engine/engine.hpp"
#include "engine/layers/bf16_matrices.hpp"
#include "engine/torch_extension.hpp"

namespace frustum {
namespace {

// Whether only LibTorch can say what the name stands for.
bool MayBeGpu(const std::string& device) {
#ifdef FRUSTUM_WITH_CUDA
  if (device == "auto") return ::dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;  // NVIDIA's driver.
#endif
  return device != "cpu" && device != "auto";
}

}  // namespace

Device ChooseInferenceDevice(const DeviceOptions& options, bool needs_torch, Reporter& reporter) {
  options.Check();
  Device device{.bf16 = options.precision == "bf16"};
  if (needs_torch || !options.fused || MayBeGpu(options.device)) {
    const auto& torch = LoadExtension<TorchInference>();
    if (options.threads) torch.set_threads(*options.threads);
    device = torch.choose_device(options, reporter);
  }
  if (device.UsesEngine()) device.bf16 = ChooseEngineKernel(device.bf16, reporter).is_bf16;
  return device;
}

Device ChooseDetrDevice(const DeviceOptions& options, Reporter& reporter) {
  Device device = ChooseInferenceDevice(options, /*needs_torch=*/false, reporter);
  if (!device.UsesEngine() || options.precision == "fp32") return device;
  if (!ChooseStripKernel(/*wants_bf16=*/true).is_bf16) return device;
  if (options.precision == "auto" && !OneDnn::kExtension.IsInstalled()) return device;
  const std::optional<std::string> fault = FindMatrixFault(PackInBf16);
  if (fault) reporter.Warn("DETR uses fp32, since bf16 does not work here: " + *fault);
  device.bf16 = !fault;
  return device;
}

}  // namespace frustum
