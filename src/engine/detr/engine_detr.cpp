#include <tbb/task_arena.h>

#include "engine/detr/detr_net.hpp"
#include "engine/layers/cpu_backend.hpp"

namespace frustum {
namespace {

class EngineDetr : public DetrNet<CpuBackend> {
 public:
  using DetrNet::DetrNet;

  // A thread that waits for a layer must not start on another image, and take its memory too.
  std::vector<DetrOutputs> Run(const CanvasImages& input) const override {
    return tbb::this_task_arena::isolate([&] { return DetrNet::Run(input); });
  }
};

}  // namespace

std::unique_ptr<DetrNetwork> LoadEngineDetr(const DetrFiles& files, MatrixPacker pack_tolerant) {
  return std::make_unique<EngineDetr>(files, CpuBackend(pack_tolerant));
}

}  // namespace frustum
