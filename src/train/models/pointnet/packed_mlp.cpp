#include "train/models/pointnet/packed_mlp.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tensor.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <fmt/format.h>

#include "train/models/affine_map.hpp"
#include "train/models/weights.hpp"
#ifdef FRUSTUM_WITH_CUDA
#include <c10/cuda/CUDAStream.h>
#endif

namespace frustum {
namespace {

using Kind = PackedMlp::Kind;

// Of the result's norm: well above bf16's rounding, and well below a wrong result's.
constexpr double kKernelTolerance = 0.04;

template <typename Value>
const Value* DataOf(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.const_data_ptr<Value>() : nullptr;
}

class PlainMlp : public PackedMlp {
 public:
  PlainMlp(Shape shape, const Layers& layers, const Device& device)
      : kind_(shape.kind), hidden_type_(device.bf16 ? at::kBFloat16 : at::kFloat) {
    const at::Device place = Weights(device, 0).Place();
    for (const Affine& layer : layers) {
      const bool takes_floats = maps_.empty() && shape.input == Input::kFloat;
      const bool gives_floats = &layer == &layers.back() && kind_ == Kind::kOutputs;
      const at::ScalarType type = takes_floats || gives_floats ? at::kFloat : hidden_type_;
      maps_.push_back({at::tensor(layer.weight).view({layer.inputs, -1}).t().to(place, type),
                       at::tensor(layer.bias).to(place, type)});
    }
  }

  at::Tensor Run(const PointSets& sets, std::int64_t set_count,
                 const at::Tensor& set_biases) const override {
    if (kind_ == Kind::kPool) {
      at::Tensor pooled = sets.tiles.new_zeros({set_count, maps_.back().bias.size(0)}, at::kFloat);
      for (const PointSets& chunk : sets.Chunks()) {
        const at::Tensor y = Map(chunk, set_biases);
        if (chunk.mask.defined()) y.masked_fill_(chunk.mask.logical_not().unsqueeze(2), 0);
        const at::Tensor maxima = y.amax(1).to(at::kFloat);
        pooled.scatter_reduce_(0, chunk.owners.unsqueeze(1).expand_as(maxima), maxima, "amax");
      }
      return pooled;
    }
    std::vector<at::Tensor> parts;
    for (const PointSets& chunk : sets.Chunks()) parts.push_back(Map(chunk, set_biases));
    return kind_ == Kind::kFeatures ? at::cat(parts).relu_().to(hidden_type_) : at::cat(parts);
  }

 private:
  at::Tensor Map(const PointSets& sets, const at::Tensor& set_biases) const {
    at::Tensor x = sets.tiles.to(maps_[0].weight.scalar_type());
    x = set_biases.defined() ? at::linear(x, maps_[0].weight) + sets.Spread(set_biases)
                             : at::linear(x, maps_[0].weight, maps_[0].bias);
    for (const auto& [weight, bias] : std::span(maps_).subspan(1)) {
      x = at::linear(x.relu_().to(weight.scalar_type()), weight, bias);
    }
    return x;
  }

  Kind kind_;
  at::ScalarType hidden_type_;
  std::vector<AffineMap> maps_;
};

class CudaMlp : public PackedMlp {
 public:
  CudaMlp(Kind kind, std::int64_t outputs, std::unique_ptr<GpuMlp> kernel)
      : kind_(kind), outputs_(outputs), kernel_(std::move(kernel)) {}

  at::Tensor Run(const PointSets& sets, std::int64_t set_count,
                 const at::Tensor& set_biases) const override {
    const at::Tensor tiles = sets.tiles.contiguous();
    at::Tensor result =
        kind_ == Kind::kPool
            ? tiles.new_zeros({set_count, outputs_}, at::kFloat)
            : tiles.new_empty({tiles.size(0), tiles.size(1), outputs_},
                              kind_ == Kind::kFeatures ? at::kBFloat16 : at::kFloat);
    kernel_->Run({tiles.const_data_ptr(), tiles.size(0), DataOf<std::int64_t>(sets.owners),
                  DataOf<bool>(sets.mask), DataOf<float>(set_biases)},
                 result.data_ptr(), CurrentStream(result));
    return result;
  }

 private:
  Kind kind_;
  std::int64_t outputs_;
  std::unique_ptr<GpuMlp> kernel_;
};

}  // namespace

std::unique_ptr<const PackedMlp> PackedMlp::Plain(Shape shape, const Layers& layers,
                                                  const Device& device) {
  return std::make_unique<PlainMlp>(shape, layers, device);
}

std::unique_ptr<const PackedMlp> PackedMlp::Fused(Shape shape, const Layers& layers,
                                                  const Device& device) {
  if (!device.cuda_index || !UsesGpuKernels(device)) return nullptr;
  std::vector<at::Tensor> transposed;
  std::vector<GpuMlp::Layer> views;
  for (const Affine& layer : layers) {
    transposed.push_back(at::tensor(layer.weight).view({layer.inputs, -1}).t().contiguous());
    views.push_back(
        {DataOf<float>(transposed.back()), layer.bias.data(), layer.inputs, layer.outputs});
  }
  std::unique_ptr<GpuMlp> kernel =
      GpuMlp::Create(shape.kind, shape.input, views, *device.cuda_index);
  if (!kernel) return nullptr;
  auto mlp = std::make_unique<CudaMlp>(shape.kind, layers.back().outputs, std::move(kernel));
  CheckKernel(*mlp, shape, layers, device);
  return mlp;
}

void CheckKernel(const PackedMlp& mlp, PackedMlp::Shape shape, const Layers& layers,
                 const Device& device) {
  const at::TensorOptions floats(Weights(device, 0).Place());
  const c10::DeviceGuard on_device(floats.device());
  const c10::InferenceMode without_gradients;
  // Enough for sets to span several blocks and for the last to be partly empty.
  constexpr std::int64_t kTiles = 37;
  constexpr std::int64_t kSets = 2;
  const auto scatter = [&](std::int64_t rows, std::int64_t columns) {
    return (at::arange(rows * columns, floats) * 0.37).square().sin().view({rows, columns});
  };
  PointSets sets{scatter(kTiles * GpuMlp::kTilePoints, layers[0].inputs)
                     .view({kTiles, GpuMlp::kTilePoints, -1}),
                 (at::arange(kTiles, floats) > kTiles / 2).to(at::kLong)};
  const bool takes_features = shape.input == PackedMlp::Input::kBf16;
  if (takes_features) sets.tiles = sets.tiles.to(at::kBFloat16);
  if (shape.kind == Kind::kPool && !takes_features) {
    sets.mask = scatter(kTiles, GpuMlp::kTilePoints) > 0;
  }
  const at::Tensor set_biases = shape.kind == Kind::kOutputs && takes_features
                                    ? scatter(kSets, layers[0].outputs)
                                    : at::Tensor();
  const at::Tensor expected =
      PlainMlp(shape, layers, {.cuda_index = device.cuda_index}).Run(sets, kSets, set_biases);
  const at::Tensor actual = mlp.Run(sets, kSets, set_biases).to(at::kFloat);
  const auto error = ((actual - expected).norm() / (expected.norm() + 1e-3)).item<double>();
  if (!(error < kKernelTolerance)) {
    throw KernelError(
        fmt::format("a fused kernel on {} differs from LibTorch by {:.2g}", device.Name(), error));
  }
}

void* CurrentStream([[maybe_unused]] const at::Tensor& tensor) {
#ifdef FRUSTUM_WITH_CUDA
  if (tensor.is_cuda()) return c10::cuda::getCurrentCUDAStream(tensor.device().index()).stream();
#endif
  return nullptr;
}

}  // namespace frustum
