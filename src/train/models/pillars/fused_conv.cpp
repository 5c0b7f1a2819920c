#include "train/models/pillars/fused_conv.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/threshold_backward.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/custom_function.h>

#include "engine/pillars/pillar_engine.hpp"

namespace frustum {
namespace {

struct SparseCall : torch::CustomClassHolder {
  SparseCall(const SparseConv& given, bool relu, std::int64_t count)
      : conv(given), has_relu(relu), cells(count) {}

  SparseConv conv;
  bool has_relu;
  std::int64_t cells;
};

template <typename Action>
void ForCellRanges(std::int64_t cells, const Action& action) {
  at::parallel_for(0, cells, kCellsPerTask, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t first = begin; first < end; first += kCellsPerTask) {
      action(static_cast<std::int32_t>(first),
             static_cast<std::int32_t>(std::min(first + kCellsPerTask, end)));
    }
  });
}

// The same convolution with its links and its weights transposed.
at::Tensor InputGradient(const SparseConv& conv, const at::Tensor& x, const at::Tensor& weight,
                         const at::Tensor& gradient) {
  const SparseConv back{conv.taps, !conv.is_reversed, conv.outputs, conv.inputs};
  const at::Tensor transposed = weight.view({-1, conv.inputs, conv.outputs}).mT().contiguous();
  at::Tensor result = at::zeros_like(x);
  ForCellRanges(x.size(0), [&](std::int32_t first, std::int32_t end) {
    back.Add(gradient.data_ptr<float>(), transposed.data_ptr<float>(), first, end,
             result.data_ptr<float>());
  });
  return result;
}

at::Tensor WeightGradient(const SparseConv& conv, const at::Tensor& x, const at::Tensor& weight,
                          const at::Tensor& gradient) {
  at::Tensor result = at::zeros_like(weight);
  at::parallel_for(0, std::ssize(conv.taps), 1, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t tap = first; tap < end; ++tap) {
      conv.AddWeightGradient(tap, x.data_ptr<float>(), gradient.data_ptr<float>(),
                             result.data_ptr<float>() + tap * conv.inputs * conv.outputs);
    }
  });
  return result;
}

// NOLINTBEGIN(readability-identifier-naming): LibTorch calls these functions by name.

// The inputs are x, the weight, the bias and perhaps the shortcut.
struct SparseLayerFunction : torch::autograd::Function<SparseLayerFunction> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList inputs,
                            const SparseCall* call) {
    at::Tensor y = at::empty({call->cells, call->conv.outputs});
    const LayerValues values{
        inputs[0].data_ptr<float>(), inputs[1].data_ptr<float>(), inputs[2].data_ptr<float>(),
        inputs.size() > 3 ? inputs[3].data_ptr<float>() : nullptr, y.data_ptr<float>()};
    ForCellRanges(call->cells, [&](std::int32_t first, std::int32_t end) {
      RunLayer(call->conv, call->has_relu, values, first, end);
    });
    context->save_for_backward({inputs[0], inputs[1], y});
    context->saved_data["has_shortcut"] = inputs.size() > 3;
    context->saved_data["call"] = at::IValue::make_capsule(
        c10::make_intrusive<SparseCall>(call->conv, call->has_relu, call->cells));
    return y;
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& output_gradients) {
    const auto call =
        c10::static_intrusive_pointer_cast<SparseCall>(context->saved_data["call"].toCapsule());
    const std::vector<at::Tensor> saved = context->get_saved_variables();
    const at::Tensor gradient =
        (call->has_relu ? at::threshold_backward(output_gradients[0], saved[2], 0)
                        : output_gradients[0])
            .contiguous();
    std::vector<at::Tensor> results{
        context->needs_input_grad(0) ? InputGradient(call->conv, saved[0], saved[1], gradient)
                                     : at::Tensor(),
        WeightGradient(call->conv, saved[0], saved[1], gradient), gradient.sum(0)};
    if (context->saved_data["has_shortcut"].toBool()) results.push_back(gradient);
    results.emplace_back();  // For the call.
    return results;
  }
};

// NOLINTEND(readability-identifier-naming)

}  // namespace

at::Tensor FusedSparseLayer(const SparseConv& conv, bool has_relu, std::int64_t cells,
                            const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                            const at::Tensor& shortcut) {
  std::vector<at::Tensor> inputs{x, weight, bias};
  if (shortcut.defined()) inputs.push_back(shortcut);
  const SparseCall call(conv, has_relu, cells);
  return SparseLayerFunction::apply(at::TensorList(inputs), &call);
}

}  // namespace frustum
