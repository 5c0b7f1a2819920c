#include "training/drilled_loss.hpp"

#include <cmath>
#include <csignal>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <unistd.h>

namespace frustum {
namespace {

void AccessIllegally(const Weights& weights) {
  const at::Device place = weights.Place();
  if (place.is_cpu()) {
    TORCH_CHECK(!weights.GetDevice().fused, "a drilled device error");
    return;
  }
  void* nowhere = reinterpret_cast<void*>(0x1000);  // NOLINT(performance-no-int-to-ptr)
  at::for_blob(nowhere, {1024}).options(place).target_device(place).make_tensor().fill_(1).cpu();
}

}  // namespace

PartialLoss DrilledLoss(TrainingTask& task, Part part, std::optional<Fault> fault) {
  PartialLoss loss = task.PartLoss(part);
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
