#include "engine/folded_model.hpp"

#include "engine/box_math.hpp"
#include "engine/layer_reader.hpp"

namespace frustum {
namespace {

RegressionLayers ReadRegression(LayerReader points, int point_inputs,
                                std::span<const int> point_widths, int frustum_inputs,
                                std::span<const int> dense_widths, int outputs) {
  LayerReader dense = points;
  dense.per_point = false;
  RegressionLayers layers;
  layers.points = points.Chain(point_inputs, point_widths);
  layers.dense = dense.Chain(point_widths.back() + frustum_inputs, dense_widths, outputs);
  return layers;
}

// Takes all but the last `kept` inputs out of a layer, into one of their own.
Affine SplitOff(Affine& layer, int kept) {
  const auto end = layer.weight.end() - std::ptrdiff_t{kept} * layer.outputs;
  Affine front{layer.inputs - kept, layer.outputs, {layer.weight.begin(), end}, layer.bias};
  layer.weight.erase(layer.weight.begin(), end);
  layer.inputs = kept;
  return front;
}

}  // namespace

FoldedModel FoldModel(const ModelSpec& spec, const std::map<std::string, StoredTensor>& tensors,
                      const std::filesystem::path& origin) {
  const Architecture& shape = spec.architecture;
  const int classes = static_cast<int>(spec.classes.size());
  TensorReader reader(tensors, origin);
  FoldedModel model{spec};

  LayerReader segmenter{reader, "", shape.batch_norm};
  model.local = segmenter.Chain(shape.SegmenterInputs(), shape.local);
  Affine& first = model.local[0];
  for (std::size_t k = 0; k < shape.channel_gains.size(); ++k) {
    Eigen::ArrayXf::Map(&first.weight[k * first.outputs], first.outputs) *=
        static_cast<float>(shape.channel_gains[k]);
  }
  model.global = segmenter.Chain(shape.local.back(), shape.global);
  model.head = segmenter.Chain(
      shape.global.back() + (shape.class_input ? classes : 0) + shape.local.back(), shape.head, 2);
  model.join = {SplitOff(model.head[0], shape.local.back())};

  model.tnet = ReadRegression({reader, "tnet.", shape.batch_norm}, 3, shape.tnet_points, classes,
                              shape.tnet_dense, 3);
  model.box_net = ReadRegression({reader, "box_net.", shape.batch_norm}, 3, shape.box_points,
                                 classes, shape.box_dense, BoxNetOutputs(classes));
  if (shape.refine_passes > 0) {
    model.refiner = ReadRegression({reader, "refiner."}, kRefinerPointInputs, shape.refine_points,
                                   classes + kRefinerBoxInputs, shape.refine_dense,
                                   RefinerOutputs(shape.verifies, classes));
    model.labeller = LayerReader{reader, "labeller."}.Chain(kLabellerInputs, kLabellerWidths, 1);
  }
  reader.RefuseSpare();
  return model;
}

FoldedModel ReadFoldedModel(const std::filesystem::path& path) {
  const TensorFile file = ReadSafetensors(path);
  return FoldModel(ParseModelSpec(file.metadata, path), file.tensors, path);
}

}  // namespace frustum
