#include "train/models/pointnet/fused_mlp.hpp"

#include <algorithm>

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/custom_function.h>

#include "kernels/point_mlp.hpp"

namespace frustum {
namespace {

using torch::autograd::AutogradContext;
using Tensors = std::vector<at::Tensor>;

// Where a tile's part of a contiguous tensor starts. Null for an undefined tensor.
template <typename Value = float>
Value* TileOf(const at::Tensor& tensor, std::int64_t tile) {
  if (!tensor.defined()) return nullptr;
  return tensor.data_ptr<Value>() + tile * (tensor.numel() / tensor.size(0));
}

float* BiasOf(const at::Tensor& bias, std::int64_t tile) {
  return TileOf(bias, bias.dim() == 2 ? tile : 0);
}

// Takes the tiles of the points through one PointMlp for each of LibTorch's threads.
class Pass {
 public:
  // `inputs` are the points, and then each layer's weight and bias.
  Pass(at::TensorList inputs, const at::Tensor& mask)
      : mask_(mask.defined() ? mask.contiguous() : mask) {
    for (const at::Tensor& input : inputs) inputs_.push_back(input.contiguous());
    for (std::size_t k = 1; k < inputs_.size(); k += 2) {
      layers_.emplace_back(inputs_[k].data_ptr<float>(), inputs_[k].size(1), inputs_[k].size(0));
    }
    const std::int64_t count = std::min<std::int64_t>(at::get_num_threads(), inputs_[0].size(0));
    for (std::int64_t i = 0; i < count; ++i) mlps_.emplace_back(layers_);
  }

  std::int64_t Outputs() const { return layers_.back().Outputs(); }

  // Calls action(mlp, set, tile) for every tile.
  template <typename Action>
  void Run(const Action& action) {
    const at::Tensor& points = inputs_[0];
    const std::int64_t count = std::ssize(mlps_);
    at::parallel_for(0, count, 1, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t i = first; i < end; ++i) {
        for (std::int64_t tile = i; tile < points.size(0); tile += count) {
          for (std::size_t k = 0; k < layers_.size(); ++k) {
            mlps_[i].SetBias(k, BiasOf(inputs_[2 * k + 2], tile));
          }
          action(mlps_[i],
                 PointMlp::Set{TileOf(points, tile), points.size(1), TileOf<bool>(mask_, tile)},
                 tile);
        }
      }
    });
  }

  // Calls backward(mlp, set, tile, point_gradients), and returns the gradients of the inputs.
  template <typename Backward>
  Tensors Differentiate(bool wants_points, const Backward& backward) {
    Tensors gradients(inputs_.size());
    for (std::size_t k = wants_points ? 0 : 1; k < inputs_.size(); ++k) {
      gradients[k] = at::zeros_like(inputs_[k]);
    }
    Run([&](PointMlp& mlp, const PointMlp::Set& set, std::int64_t tile) {
      backward(mlp, set, tile, TileOf(gradients[0], tile));
      for (std::size_t k = 0; k < layers_.size(); ++k) {
        const at::Tensor& bias = gradients[2 * k + 2];
        if (bias.dim() == 2) mlp.TakeBiasGradient(k, TileOf(bias, tile));
      }
    });
    for (PointMlp& mlp : mlps_) {
      for (std::size_t k = 0; k < layers_.size(); ++k) {
        mlp.AddWeightGradient(k, gradients[2 * k + 1].data_ptr<float>());
        mlp.TakeBiasGradient(k, gradients[2 * k + 2].data_ptr<float>());
      }
    }
    return gradients;
  }

 private:
  Tensors inputs_;
  at::Tensor mask_;
  std::vector<PackedLayer> layers_;
  std::vector<PointMlp> mlps_;
};

// NOLINTBEGIN(readability-identifier-naming): LibTorch calls these functions by name.

struct MapFunction : torch::autograd::Function<MapFunction> {
  static at::Tensor forward(AutogradContext* context, at::TensorList inputs) {
    context->save_for_backward(inputs.vec());
    Pass pass(inputs, {});
    at::Tensor outputs = at::empty({inputs[0].size(0), inputs[0].size(1), pass.Outputs()});
    pass.Run([&](PointMlp& mlp, const PointMlp::Set& set, std::int64_t tile) {
      mlp.Map(set, TileOf(outputs, tile));
    });
    return outputs;
  }

  static Tensors backward(AutogradContext* context, const Tensors& output_gradients) {
    const at::Tensor gradients = output_gradients[0].contiguous();
    return Pass(context->get_saved_variables(), {})
        .Differentiate(context->needs_input_grad(0), [&](PointMlp& mlp, const PointMlp::Set& set,
                                                         std::int64_t tile, float* to_points) {
          mlp.MapBackward(set, TileOf(gradients, tile), to_points);
        });
  }
};

struct PoolFunction : torch::autograd::Function<PoolFunction> {
  // By pointer, since LibTorch would take a tensor for one more input.
  static at::Tensor forward(AutogradContext* context, at::TensorList inputs,
                            const at::Tensor* mask) {
    context->save_for_backward(inputs.vec());
    Pass pass(inputs, *mask);
    at::Tensor maxima = at::empty({inputs[0].size(0), pass.Outputs()});
    const at::Tensor winners = at::empty(maxima.sizes(), at::kInt);
    pass.Run([&](PointMlp& mlp, const PointMlp::Set& set, std::int64_t tile) {
      mlp.Pool(set, TileOf(maxima, tile), TileOf<std::int32_t>(winners, tile));
    });
    context->saved_data["winners"] = winners;
    return maxima;
  }

  static Tensors backward(AutogradContext* context, const Tensors& maximum_gradients) {
    const at::Tensor gradients = maximum_gradients[0].contiguous();
    const at::Tensor winners = context->saved_data["winners"].toTensor();
    Tensors results =
        Pass(context->get_saved_variables(), {})
            .Differentiate(
                context->needs_input_grad(0),
                [&](PointMlp& mlp, const PointMlp::Set& set, std::int64_t tile, float* to_points) {
                  mlp.PoolBackward(set, TileOf(gradients, tile),
                                   TileOf<std::int32_t>(winners, tile), to_points);
                });
    results.emplace_back();  // For the mask.
    return results;
  }
};

// NOLINTEND(readability-identifier-naming)

Tensors Inputs(const at::Tensor& points, const std::vector<AffineMap>& maps) {
  Tensors inputs{points};
  for (const AffineMap& map : maps) inputs.insert(inputs.end(), {map.weight, map.bias});
  return inputs;
}

}  // namespace

bool CanFuse(const at::Tensor& points) {
  return points.is_cpu() && points.scalar_type() == at::kFloat && points.dim() == 3 &&
         HasSimdKernels();
}

at::Tensor FusedMap(const at::Tensor& points, const std::vector<AffineMap>& maps) {
  return MapFunction::apply(at::TensorList(Inputs(points, maps)));
}

at::Tensor FusedPool(const at::Tensor& points, const at::Tensor& mask,
                     const std::vector<AffineMap>& maps) {
  return PoolFunction::apply(at::TensorList(Inputs(points, maps)), &mask);
}

}  // namespace frustum
