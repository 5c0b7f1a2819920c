#include "train/models/detr/detr_net.hpp"

#include <algorithm>

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>

namespace frustum {

DetrNet::DetrNet(const DetrFiles& files, const Device& device)
    : weights_(device, /*seed=*/0),
      backbone_store_(weights_),
      store_(weights_),
      backbone_(backbone_store_, "backbone.", files.shape.backbone, {.is_frozen = true}),
      projection_(store_.Add("model.input_projection",
                             {files.shape.backbone.widths.back(), files.shape.width, 1})),
      transformer_(store_, files.shape),
      classifier_(AddDense(store_, "class_labels_classifier", files.shape.width,
                           std::ssize(files.categories) + 1)),
      box_layers_{AddDense(store_, "bbox_predictor.layers.0", files.shape.width, files.shape.width),
                  AddDense(store_, "bbox_predictor.layers.1", files.shape.width, files.shape.width),
                  AddDense(store_, "bbox_predictor.layers.2", files.shape.width, 4)} {
  const c10::DeviceGuard on_device(weights_.Place());
  weights_.Import(files.tensors, weights_.Names(), files.weights_path);
  weights_.Freeze("");
  backbone_store_.Fold(ActivationType(device));
  store_.Fold(at::kFloat);
}

// Bytes travel to the device, since they are a quarter of the floats' size.
at::Tensor DetrNet::Normalized(std::span<const Image> images, const Preprocessing& how) const {
  const at::Device place = weights_.Place();
  const at::Tensor bytes =
      at::empty({std::ssize(images), images[0].height, images[0].width, 3}, at::kByte);
  auto* out = bytes.data_ptr<std::uint8_t>();
  for (const Image& image : images) out = std::ranges::copy(image.rgb, out).out;
  const auto on_device = [&](at::ArrayRef<float> values) { return at::tensor(values).to(place); };
  const at::Tensor values = bytes.to(place).to(at::kFloat).mul_(how.scale);
  if (how.normalizes) values.sub_(on_device(how.mean)).div_(on_device(how.deviation));
  return values.to(ActivationType(weights_.GetDevice())).permute({0, 3, 1, 2});
}

DetrNet::Outputs DetrNet::Forward(std::span<const Image> images, PixelSize canvas,
                                  const Preprocessing& how) const {
  const c10::DeviceGuard on_device(weights_.Place());
  const c10::InferenceMode without_gradients;
  const PixelSize size{images[0].width, images[0].height};
  at::Tensor x = Normalized(images, how);
  if (canvas != size)
    x = at::constant_pad_nd(x, {0, canvas.width - size.width, 0, canvas.height - size.height});
  x = backbone_.Stem(x, Mode::kInfer);
  for (int k = 0; k < ResNet::kStages; ++k) x = backbone_.Stage(k, std::move(x), Mode::kInfer);
  // To cut off the padding's features has the same result as to mask them in the transformer.
  const auto covered = [](std::int64_t features, int part, int whole) {
    return (features * part + whole - 1) / whole;
  };
  x = x.narrow(2, 0, covered(x.size(2), size.height, canvas.height))
          .narrow(3, 0, covered(x.size(3), size.width, canvas.width));
  x = projection_->Forward(x.to(at::kFloat), Mode::kInfer);
  const at::Tensor objects = transformer_.Forward(x.permute({0, 2, 3, 1}));
  x = box_layers_[1]->ForwardRelu(box_layers_[0]->ForwardRelu(objects, Mode::kInfer), Mode::kInfer);
  return {classifier_->Forward(objects, Mode::kInfer).softmax(2).cpu(),
          box_layers_[2]->Forward(x, Mode::kInfer).sigmoid().cpu()};
}

}  // namespace frustum
