#include "train/models/device.hpp"

#include <algorithm>
#include <charconv>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linspace.h>
#include <c10/core/DeviceGuard.h>
#ifdef FRUSTUM_WITH_CUDA
#include <ATen/cuda/CUDAContextLight.h>
#endif

#include "core/options.hpp"
#include "train/models/pointnet/point_networks.hpp"

namespace frustum {
namespace {

#ifdef FRUSTUM_WITH_CUDA
constexpr std::string_view kWhyNoGpu = "no NVIDIA GPU or driver answers";
#else
constexpr std::string_view kWhyNoGpu = "this build has no CUDA: build with FRUSTUM_FLAVOR=cuda";
#endif

std::optional<int> ChooseCudaIndex(const std::string& name, int local_rank) {
  if (name == "cpu") return std::nullopt;
  const int count = CountGpus();
  if (name == "auto" && count == 0) return std::nullopt;

  // Where a scheduler shows each rank its own GPU, that one is number 0.
  int index = name == "auto" || name == "cuda" ? local_rank % std::max(count, 1) : -1;
  if (constexpr std::string_view kPrefix = "cuda:"; name.starts_with(kPrefix)) {
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data() + kPrefix.size(), end, index).ptr != end) index = -1;
  }
  RequireOption(index >= 0, "--device", name, "auto, cpu, cuda or cuda:N");
  if (count == 0) throw Error(fmt::format("--device is {}, but {}", name, kWhyNoGpu));
  if (index >= count) {
    throw Error(fmt::format("--device is {}, but the last GPU is cuda:{}", name, count - 1));
  }
  return index;
}

struct Probe {
  at::Tensor outputs;
  at::Tensor gradients;
};

Probe RunProbe(const Device& device) {
  const Architecture architecture{.channels = {"x", "y", "z"},
                                  .local = {32, 32},
                                  .global = {128},
                                  .head = {64, 32},
                                  .class_input = true,
                                  .batch_norm = true};
  Weights weights(device, /*seed=*/1);
  const c10::DeviceGuard on_device(weights.Place());
  const SegmenterNet net(weights, architecture, /*class_count=*/1);
  // The same on every device, and with no draw from LibTorch's generator.
  const at::Tensor points = at::linspace(0, 99, std::int64_t{4} * 256 * 3)
                                .square()
                                .sin()
                                .view({4, 256, 3})
                                .to(weights.Place());
  const at::Tensor logits = net.Forward({points}, points.new_ones({4, 1}), Mode::kTrain);
  (logits - points.narrow(2, 0, 2)).square().mean().backward();

  std::vector<at::Tensor> gradients;
  for (const at::Tensor& parameter : weights.Parameters()) {
    gradients.push_back(parameter.grad().flatten());
  }
  return {logits.detach().cpu(), at::cat(gradients).cpu()};
}

bool Passes(const Device& device, std::string& fault) {
  try {
    const double error = MeasureDeviceError(device);
    fault = fmt::format("{} failed its self-check: it differs from the CPU by {:.2g}",
                        device.Name(), error);
    return error < DeviceTolerance(device);
  } catch (const c10::Error& error) {
    fault =
        fmt::format("{} failed its self-check: {}", device.Name(), error.what_without_backtrace());
    return false;
  }
}

}  // namespace

bool UsesGpuKernels(const Device& device) {
  return device.fused && device.bf16 && device.cuda_index && HasFastBf16(*device.cuda_index);
}

Device ChooseDevice(const DeviceOptions& options, Reporter& reporter) {
  const std::string& precision = options.precision;
  options.Check();
  Device device{.cuda_index = ChooseCudaIndex(options.device, options.local_rank),
                .fused = options.fused,
                .graphs = options.graphs};
  if (device.cuda_index)
    c10::impl::VirtualGuardImpl(at::kCUDA).setDevice(Weights(device, 0).Place());
  device.bf16 = precision == "bf16" ||
                (precision == "auto" && device.cuda_index && HasFastBf16(*device.cuda_index));

  std::string fault;
  if (device.bf16) {
    if (Passes(device, fault)) return device;
    reporter.Warn(fault + ". Using fp32");
    device.bf16 = false;
  }
  if (device.cuda_index && !Passes(device, fault)) throw Error(fault + ". Try --device cpu");
  return device;
}

double MeasureDeviceError(const Device& device) {
  const Probe expected = RunProbe({.fused = false});
  const Probe actual = RunProbe(device);
  const auto error = [](const at::Tensor& a, const at::Tensor& b) {
    return ((a - b).norm() / b.norm()).nan_to_num(/*nan=*/1).item<double>();
  };
  return std::max(error(actual.outputs, expected.outputs),
                  error(actual.gradients, expected.gradients));
}

int CountGpus() { return at::hasCUDA() ? static_cast<int>(at::getNumGPUs()) : 0; }

bool HasFastBf16([[maybe_unused]] int cuda_index) {
#ifdef FRUSTUM_WITH_CUDA
  return at::cuda::getDeviceProperties(static_cast<c10::DeviceIndex>(cuda_index))->major >= 8;
#else
  return false;
#endif
}

bool IsOutOfMemory(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return true;
  // LibTorch has a type for it on a GPU only, and there not for cuBLAS's and cuDNN's own memory.
  constexpr std::array kSigns{"out of memory", "can't allocate memory", "_ALLOC_FAILED",
                              "_ALLOCATION_FAILED"};
  return std::ranges::any_of(kSigns, [message = std::string_view(error.what())](const char* sign) {
    return message.find(sign) != std::string_view::npos;
  });
}

void SetTorchThreads(int threads) { at::set_num_threads(threads); }

}  // namespace frustum
