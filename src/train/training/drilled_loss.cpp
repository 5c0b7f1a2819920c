#include "train/training/drilled_loss.hpp"

#include <cmath>
#include <csignal>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <unistd.h>

#include "train/runtime/failure.hpp"

namespace frustum {
namespace {

void AccessIllegally(const Weights& weights) {
  const at::Device place = weights.Place();
  if (place.is_cpu()) {
    if (!weights.GetDevice().fused) return;
    // As on a GPU, where pinned memory can no longer be freed, a destructor throws too.
    const auto fail = [](void* /*memory*/) { TORCH_CHECK(false, "a drilled device error"); };
    float value = 0;
    const at::Tensor spoilt = at::from_blob(&value, {1}, fail);
    fail(nullptr);
  }
  void* nowhere = reinterpret_cast<void*>(0x1000);  // NOLINT(performance-no-int-to-ptr)
  at::for_blob(nowhere, {1024}).options(place).target_device(place).make_tensor().fill_(1).cpu();
}

// Waiting for the device is harmless in an ordinary step, and breaks a capture.
void BreakCapture(const Weights& weights) {
  const at::Device place = weights.Place();
  if (place.is_cpu()) {
    const Device& device = weights.GetDevice();
    if (device.fused && device.graphs) throw CaptureError("a drill");
    return;
  }
  c10::impl::VirtualGuardImpl(place.type()).getStream(place).synchronize();
}

}  // namespace

PartialLoss DrilledLoss(TrainingTask& task, Part part, std::optional<Fault> fault) {
  PartialLoss loss = task.PartLoss(part);
  if (fault == Fault::kCapture) BreakCapture(task.GetWeights());
  if (fault == Fault::kCrash) std::raise(SIGSEGV);
  if (fault == Fault::kDevice) AccessIllegally(task.GetWeights());
  if (fault == Fault::kMemory && part.count == 1) {
    at::empty({std::int64_t{1} << 50}, task.GetWeights().Place());
  }
  if (fault == Fault::kNan) loss.share = NAN;
  if (fault == Fault::kHang) {
    while (true) ::pause();
  }
  return loss;
}

}  // namespace frustum
