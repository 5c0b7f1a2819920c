#include <new>
#include <utility>

#include "gpu/backend.hpp"
#include "gpu/emulator.hpp"
#include "kernels/gpu_kernel.hpp"
#include "kernels/gpu_plan.hpp"

namespace frustum::gpu {
namespace {

template <int... kIndices>
constexpr auto ListKernels(std::integer_sequence<int, kIndices...> /*all*/) {
  return std::array{&RunThread<kIndices>...};
}
constexpr auto kKernels = ListKernels(std::make_integer_sequence<int, kChains.size()>());

class EmulatedMlp final : public GpuMlp {
 public:
  EmulatedMlp(const Plan& plan, std::span<const Layer> layers)
      : plan_(plan), packed_(plan.Pack(layers)) {}

  void Run(const Tiles& tiles, void* out, void* /*stream*/) const override {
    if (tiles.count == 0) return;
    const Arguments arguments = plan_.Bind(tiles, packed_.data(), out);
    Emulate(Plan::Blocks(tiles), kWarps, kChains[plan_.Index()].SharedBytes(),
            [&](char* shared) { kKernels[plan_.Index()](arguments, shared); });
  }

 private:
  Plan plan_;
  std::vector<std::uint32_t> packed_;
};

class Emulated final : public Backend {
 public:
  std::unique_ptr<GpuMlp> Create(Kind kind, Input input,
                                 std::span<const GpuMlp::Layer> layers) override {
    const std::optional<Plan> plan = Plan::Find(kind, input, layers);
    return plan ? std::make_unique<EmulatedMlp>(*plan, layers) : nullptr;
  }

  std::shared_ptr<void> Allocate(std::size_t bytes) override {
    return {operator new(bytes), [](void* memory) { operator delete(memory); }};
  }

  void Finish(const std::function<void(void*)>& queue) override { queue(nullptr); }
};

}  // namespace

std::unique_ptr<Backend> EmulatedBackend() { return std::make_unique<Emulated>(); }

}  // namespace frustum::gpu
