#pragma once

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/detr/detr_backbone.hpp"
#include "engine/detr/detr_network.hpp"
#include "engine/detr/detr_transformer.hpp"

// DETR is described once, for any backend. A backend's `Tensor` holds images x rows x columns x
// channels values. Its Prepare() makes a `Layer` of LayerWeights, and a `Norm` of NormWeights. Its
// `Pass` is made of the backend and the CanvasImages, outlives its tensors, and has these
// functions:
//
//   Stem(layer)                        the layer on the pixels, and a 3 x 3 max pool of stride 2
//   Constant(rows, columns, values)    the same values for each image
//   Apply(layer, x)                    for a layer that does not add
//   AddTo(layer, x, sum)               for a layer that adds
//   Crop(x, rows, columns)             the top left part
//   Sum(a, b)
//   Attend(queries, keys, values, heads)
//   Normalize(norm, x)                 in place
//   Read(x)                            its values, on the host

namespace frustum {

template <typename Backend>
class DetrNet : public DetrNetwork {
 public:
  DetrNet(const DetrFiles& files, Backend backend)
      : DetrNet(files, std::move(backend), DetrWeights(files)) {}

  std::vector<DetrOutputs> Run(const CanvasImages& input) const override {
    const typename Backend::Pass pass(backend_, input);
    // To cut off the padding's features has the same result as to mask them in the transformer.
    const auto covered = [](int part, int whole) {
      return (DetrBackbone<Backend>::CellsFor(whole) * part + whole - 1) / whole;
    };
    const std::int64_t rows = covered(input.images[0].height, input.canvas.height);
    const std::int64_t columns = covered(input.images[0].width, input.canvas.width);
    Tensor cells = pass.Crop(pass.Apply(projection_, backbone_.Run(pass)), rows, columns);
    Tensor x = transformer_.Run(pass, std::move(cells), rows, columns);
    const std::vector<float> logits = pass.Read(pass.Apply(classifier_, x));
    for (const Layer& layer : box_layers_) x = pass.Apply(layer, x);
    std::vector<float> boxes = pass.Read(x);
    for (float& value : boxes) value = 1 / (1 + std::exp(-value));
    std::vector<DetrOutputs> outputs(input.images.size());
    for (std::int64_t k = 0; k < std::ssize(outputs); ++k)
      outputs[k] = {OfImage(logits, k, logit_count_), OfImage(boxes, k, kBoxValues)};
    return outputs;
  }

 private:
  using Tensor = Backend::Tensor;
  using Layer = Backend::Layer;
  static constexpr std::int64_t kBoxValues = 4;

  DetrNet(const DetrFiles& files, Backend backend, DetrWeights weights)
      : backend_(std::move(backend)),
        queries_(files.shape.queries),
        logit_count_(std::ssize(files.categories) + 1),
        backbone_(backend_, weights, files.shape.backbone),
        transformer_(backend_, weights, files.shape) {
    const auto load = [&](const char* name, const LayerShape& shape, const LayerRole& role = {}) {
      return backend_.Prepare(weights.Layer(name, shape, role));
    };
    const std::int64_t width = files.shape.width;
    projection_ = load("model.input_projection", {files.shape.backbone.widths.back(), width, 1});
    classifier_ = load("class_labels_classifier", {width, logit_count_});
    box_layers_ = {load("bbox_predictor.layers.0", {width, width}, {.has_relu = true}),
                   load("bbox_predictor.layers.1", {width, width}, {.has_relu = true}),
                   load("bbox_predictor.layers.2", {width, kBoxValues})};
    weights.RequireAllRead();
  }

  FloatTensor OfImage(const std::vector<float>& values, std::int64_t image,
                      std::int64_t width) const {
    const auto first = values.begin() + image * queries_ * width;
    return {{1, queries_, width}, {first, first + queries_ * width}};
  }

  Backend backend_;
  std::int64_t queries_;
  std::int64_t logit_count_;
  DetrBackbone<Backend> backbone_;
  DetrTransformer<Backend> transformer_;
  Layer projection_;
  Layer classifier_;
  std::array<Layer, 3> box_layers_;
};

}  // namespace frustum
