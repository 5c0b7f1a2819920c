#include "train/models/detr/torch_detr.hpp"

#include <algorithm>

#include <ATen/Parallel.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/tensor.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>

#include "engine/detr/detr_net.hpp"
#include "formats/weights/tensor_values.hpp"
#include "train/models/affine_map.hpp"
#include "train/models/weights.hpp"

namespace frustum {
namespace {

// The same memory, with the axes in the order that LibTorch's convolutions expect, and back.
at::Tensor ChannelsSecond(const at::Tensor& x) { return x.permute({0, 3, 1, 2}); }
at::Tensor ChannelsFourth(const at::Tensor& x) { return x.permute({0, 2, 3, 1}); }

// `engine/detr/detr_net.hpp` says what a backend's members do.
class TorchBackend {
 public:
  using Tensor = at::Tensor;
  using Norm = AffineMap;
  struct Layer {
    LayerShape shape;
    bool has_relu = false;
    AffineMap map;
  };

  explicit TorchBackend(const Device& device)
      : place_(Weights(device, /*seed=*/0).Place()), backbone_type_(ActivationType(device)) {}

  Layer Prepare(const LayerWeights& layer) const {
    const auto [inputs, outputs, kernel, stride] = layer.shape;
    // LibTorch rounds a layer's results too, which the transformer's sums do not tolerate.
    const at::ScalarType type =
        layer.role.tolerates_bf16 && kernel > 0 ? backbone_type_ : at::kFloat;
    const Tensor weights = Upload(layer.weights).to(type);
    return {layer.shape,
            layer.role.has_relu,
            {kernel > 0 ? ChannelsSecond(weights.view({outputs, kernel, kernel, inputs}))
                        : weights.view({outputs, inputs}),
             Upload(layer.bias).to(type)}};
  }
  Norm Prepare(const NormWeights& norm) const { return {Upload(norm.scale), Upload(norm.bias)}; }

  class Pass {
   public:
    Pass(const TorchBackend& backend, const CanvasImages& input)
        : backend_(backend), input_(input), on_device_(backend.place_) {
      at::init_num_threads();  // Applies the process's count to this thread.
    }

    // ReLU commutes with the maximum, and has a quarter of the values to treat after it.
    Tensor Stem(const Layer& layer) const {
      return Finished(
          layer, ChannelsFourth(at::max_pool2d(ChannelsSecond(Mapped(layer, Pixels())), 3, 2, 1)));
    }
    Tensor Constant(std::int64_t rows, std::int64_t columns,
                    const std::vector<float>& values) const {
      return backend_.Upload(values)
          .view({1, rows, columns, -1})
          .expand({std::ssize(input_.images), -1, -1, -1});
    }
    static Tensor Apply(const Layer& layer, const Tensor& x) {
      return Finished(layer, Mapped(layer, x));
    }
    static void AddTo(const Layer& layer, const Tensor& x, Tensor& sum) {
      sum = Finished(layer, Mapped(layer, x).add_(sum));
    }
    static Tensor Crop(const Tensor& x, std::int64_t rows, std::int64_t columns) {
      return x.narrow(1, 0, rows).narrow(2, 0, columns).contiguous();
    }
    static Tensor Sum(const Tensor& a, const Tensor& b) { return a + b; }
    static Tensor Attend(const Tensor& queries, const Tensor& keys, const Tensor& values,
                         std::int64_t heads) {
      const auto by_head = [&](const Tensor& x) {
        return x.flatten(1, 2).unflatten(2, {heads, -1}).transpose(1, 2);
      };
      return at::scaled_dot_product_attention(by_head(queries), by_head(keys), by_head(values))
          .transpose(1, 2)
          .reshape_as(queries);
    }
    static void Normalize(const Norm& norm, Tensor& x) {
      x = at::layer_norm(x, norm.weight.sizes(), norm.weight, norm.bias, kNormEpsilon);
    }
    static std::vector<float> Read(const Tensor& x) {
      const Tensor values = x.cpu().contiguous();
      return {values.const_data_ptr<float>(), values.const_data_ptr<float>() + values.numel()};
    }

   private:
    static Tensor Mapped(const Layer& layer, const Tensor& x) {
      const auto& [weight, bias] = layer.map;
      if (layer.shape.kernel == 0) return at::linear(x, weight, bias);
      return ChannelsFourth(at::conv2d(ChannelsSecond(x.to(weight.scalar_type())), weight, bias,
                                       layer.shape.stride, layer.shape.kernel / 2));
    }
    static Tensor Finished(const Layer& layer, const Tensor& x) {
      return layer.has_relu ? x.relu_() : x;
    }

    // Bytes travel to the device, since they are a quarter of the floats' size.
    Tensor Pixels() const {
      const auto& [images, canvas, how] = input_;
      const PixelSize size{images[0].width, images[0].height};
      const Tensor bytes = at::empty({std::ssize(images), size.height, size.width, 3}, at::kByte);
      auto* out = bytes.data_ptr<std::uint8_t>();
      for (const Image& image : images) out = std::ranges::copy(image.rgb, out).out;
      Tensor values = bytes.to(backend_.place_).to(at::kFloat).mul_(how.scale);
      if (how.normalizes)
        values.sub_(backend_.Upload(how.mean)).div_(backend_.Upload(how.deviation));
      if (canvas == size) return values;
      return at::constant_pad_nd(
          values, {0, 0, 0, canvas.width - size.width, 0, canvas.height - size.height},
          how.padding);
    }

    const TorchBackend& backend_;
    const CanvasImages& input_;
    c10::DeviceGuard on_device_;
    c10::InferenceMode without_gradients_;
  };

 private:
  Tensor Upload(at::ArrayRef<float> values) const { return at::tensor(values).to(place_); }

  at::Device place_;
  at::ScalarType backbone_type_;
};

}  // namespace

std::unique_ptr<DetrNetwork> LoadTorchDetr(const DetrFiles& files, const Device& device) {
  return std::make_unique<DetrNet<TorchBackend>>(files, TorchBackend(device));
}

}  // namespace frustum
