#include "engine/device_choice.hpp"

#include <dlfcn.h>

#include "engine/engine.hpp"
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

}  // namespace frustum
