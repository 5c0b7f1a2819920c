#include <algorithm>
#include <string_view>
#include <vector>

#include <oneapi/dnnl/dnnl.hpp>
#if DNNL_CPU_RUNTIME == DNNL_RUNTIME_THREADPOOL
#include <oneapi/dnnl/dnnl_threadpool.h>
#endif

#include "engine/layers/bf16_matrices.hpp"
#include "frustum/error.hpp"

// oneDNN gets no threads: the engine shares the blocks of rows among TBB's. Each layer has one
// product, for a fixed number of rows, so an image of a new size makes oneDNN compile nothing.

namespace frustum {
namespace {

using Memory = dnnl::memory;
constexpr auto kFloat = Memory::data_type::f32;
constexpr auto kByRows = Memory::format_tag::ab;

// While it lives, oneDNN plans the calling thread's products for that thread alone.
class OnOneThread {
#if DNNL_CPU_RUNTIME == DNNL_RUNTIME_THREADPOOL
 public:
  OnOneThread() {
    dnnl_threadpool_interop_get_max_concurrency(&before_);
    dnnl_threadpool_interop_set_max_concurrency(1);
  }
  OnOneThread(const OnOneThread&) = delete;
  OnOneThread& operator=(const OnOneThread&) = delete;
  ~OnOneThread() { dnnl_threadpool_interop_set_max_concurrency(before_); }

 private:
  int before_ = 1;
#endif
};

const dnnl::engine& Processor() {
  static const dnnl::engine kProcessor(dnnl::engine::kind::cpu, 0);
  return kProcessor;
}

// oneDNN takes no pointers to constants, also where it only reads.
Memory View(const Memory::desc& layout, const void* data) {
  return {layout, Processor(), const_cast<void*>(data)};
}

// What a thread needs to run any layer's product.
struct ThreadState {
  dnnl::stream stream{Processor()};
  Memory rounded;
  Memory scratchpad;
  std::vector<float> last_in;
  std::vector<float> last_out;

  static ThreadState& Own() {
    thread_local ThreadState state;
    return state;
  }
};

Memory ViewOfBuffer(const Memory::desc& layout, Memory& buffer) {
  const auto bytes = static_cast<Memory::dim>(std::max<std::size_t>(layout.get_size(), 1));
  if (!buffer || buffer.get_desc().get_dims()[0] < bytes)
    buffer = Memory({{bytes}, Memory::data_type::u8, Memory::format_tag::a}, Processor());
  return View(layout, buffer.get_data_handle());
}

// A call costs a few microseconds, so a small layer takes more rows at once.
std::ptrdiff_t RowsFor(const LayerShape& shape) {
  constexpr std::int64_t kLeastRows = 48;
  constexpr std::int64_t kWeightsOfLargeLayer = 1 << 19;
  return kLeastRows *
         std::clamp<std::int64_t>(kWeightsOfLargeLayer / (shape.Depth() * shape.outputs), 1, 8);
}

dnnl::matmul::primitive_desc PlanProduct(const LayerWeights& layer, FactorType factors) {
  const auto type = factors == FactorType::kBf16 ? Memory::data_type::bf16 : kFloat;
  const std::int64_t rows = RowsFor(layer.shape);
  const std::int64_t depth = layer.shape.Depth();
  const std::int64_t outputs = layer.shape.outputs;
  dnnl::post_ops finish;
  if (layer.role.adds) finish.append_sum();
  if (layer.role.has_relu) finish.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(finish);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // Lets threads share the product.
  return {Processor(),
          Memory::desc({rows, depth}, type, kByRows),
          Memory::desc({depth, outputs}, type, Memory::format_tag::any),
          Memory::desc({1, outputs}, kFloat, kByRows),
          Memory::desc({rows, outputs}, kFloat, kByRows),
          attributes};
}

class OneDnnMatrix : public PackedMatrix {
 public:
  OneDnnMatrix(const LayerWeights& layer, const dnnl::matmul::primitive_desc& plan)
      : shape_(layer.shape),
        in_({BlockRows(), shape_.Depth()}, kFloat, kByRows),
        rounded_(plan.src_desc()),
        out_(plan.dst_desc()),
        scratchpad_(plan.scratchpad_desc()),
        round_(dnnl::reorder::primitive_desc(Processor(), in_, Processor(), rounded_)),
        product_(plan),
        weights_(plan.weights_desc(), Processor()),
        bias_(plan.bias_desc(), Processor()) {
    Memory given = View({{shape_.Depth(), shape_.outputs}, kFloat, Memory::format_tag::ba},
                        layer.weights.data());
    dnnl::stream& stream = ThreadState::Own().stream;
    dnnl::reorder(given, weights_).execute(stream, given, weights_);
    stream.wait();
    std::ranges::copy(layer.bias, static_cast<float*>(bias_.get_data_handle()));
  }

  std::ptrdiff_t BlockRows() const final { return RowsFor(shape_); }

  void Multiply(const float* in, std::ptrdiff_t rows, float* out) const override {
    ThreadState& own = ThreadState::Own();
    if (rows == BlockRows()) return MultiplyBlock(in, out, own);
    own.last_in.assign(in, in + rows * shape_.Depth());
    own.last_in.resize(BlockRows() * shape_.Depth());
    own.last_out.assign(out, out + rows * shape_.outputs);
    own.last_out.resize(BlockRows() * shape_.outputs);
    MultiplyBlock(own.last_in.data(), own.last_out.data(), own);
    std::copy_n(own.last_out.data(), rows * shape_.outputs, out);
  }

 private:
  void MultiplyBlock(const float* in, float* out, ThreadState& own) const {
    [[maybe_unused]] const OnOneThread alone;
    const Memory rounded = ViewOfBuffer(rounded_, own.rounded);
    round_.execute(own.stream, {{DNNL_ARG_FROM, View(in_, in)}, {DNNL_ARG_TO, rounded}});
    product_.execute(own.stream,
                     {{DNNL_ARG_SRC, rounded},
                      {DNNL_ARG_WEIGHTS, weights_},
                      {DNNL_ARG_BIAS, bias_},
                      {DNNL_ARG_DST, View(out_, out)},
                      {DNNL_ARG_SCRATCHPAD, ViewOfBuffer(scratchpad_, own.scratchpad)}});
    own.stream.wait();
  }

  LayerShape shape_;
  Memory::desc in_;
  Memory::desc rounded_;
  Memory::desc out_;
  Memory::desc scratchpad_;
  dnnl::reorder round_;
  dnnl::matmul product_;
  Memory weights_;
  Memory bias_;
};

std::unique_ptr<PackedMatrix> Pack(const LayerWeights& layer, FactorType factors) {
  [[maybe_unused]] const OnOneThread alone;
  const dnnl::matmul::primitive_desc plan = PlanProduct(layer, factors);
  if (factors == FactorType::kBf16 && std::string_view(plan.impl_info_str()).starts_with("ref"))
    throw Error("oneDNN has only a slow product for this processor");
  return std::make_unique<OneDnnMatrix>(layer, plan);
}

}  // namespace

const void* FrustumExtension() {
  static constexpr OneDnn kFunctions{Pack};
  return &kFunctions;
}

}  // namespace frustum
