#include "engine/folded_model.hpp"

#include <set>

#include <Eigen/Core>
#include <fmt/format.h>

#include "engine/box_math.hpp"
#include "formats/weights/tensor_values.hpp"

namespace frustum {
namespace {

// Reads a file's tensors, and knows which of them were never asked for.
class TensorReader {
 public:
  TensorReader(const std::map<std::string, StoredTensor>& tensors, std::filesystem::path origin)
      : tensors_(tensors), origin_(std::move(origin)) {}

  std::vector<float> Read(const std::string& name, const std::vector<std::int64_t>& shape) {
    used_.insert(name);
    return ReadFloats(tensors_, name, shape, origin_);
  }

  void RefuseSpare() const {
    for (const auto& [name, tensor] : tensors_) {
      if (!used_.contains(name)) throw SpareTensor(name, origin_);
    }
  }

 private:
  const std::map<std::string, StoredTensor>& tensors_;
  std::filesystem::path origin_;
  std::set<std::string> used_;
};

// Reads one network's layers in order, under PyTorch's names.
struct LayerReader {
  Affine Read(int inputs, int outputs, bool is_output) {
    const std::string map = fmt::format("{}{}{}.", prefix, per_point ? "conv" : "fc", ++count);
    const std::string norm = fmt::format("{}{}{}.", prefix, per_point ? "bn" : "fc_bn", count);
    std::vector<std::int64_t> shape{outputs, inputs};
    if (per_point) shape.push_back(1);
    const std::vector<float> stored = tensors.Read(map + "weight", shape);
    const bool has_norm = batch_norm && !is_output;
    Affine layer{inputs, outputs, std::vector<float>(stored.size()),
                 tensors.Read((has_norm ? norm : map) + "bias", {outputs})};
    Eigen::Map<Eigen::MatrixXf> weight(layer.weight.data(), outputs, inputs);
    weight = Eigen::MatrixXf::Map(stored.data(), inputs, outputs).transpose();
    if (!has_norm) return layer;

    const auto read = [&](const char* name) -> Eigen::ArrayXf {
      return Eigen::ArrayXf::Map(tensors.Read(norm + name, {outputs}).data(), outputs);
    };
    const Eigen::ArrayXf gain =
        read("weight") / (read("running_var") + static_cast<float>(kNormEpsilon)).sqrt();
    weight.array().colwise() *= gain;
    Eigen::ArrayXf::Map(layer.bias.data(), outputs) -= gain * read("running_mean");
    return layer;
  }

  // Hidden layers of these widths, and then an output layer unless `outputs` is zero.
  Layers Chain(int inputs, std::span<const int> widths, int outputs = 0) {
    Layers layers;
    for (const int width : widths)
      layers.push_back(Read(std::exchange(inputs, width), width, false));
    if (outputs > 0) layers.push_back(Read(inputs, outputs, true));
    return layers;
  }

  TensorReader& tensors;
  std::string prefix;
  bool batch_norm = false;
  bool per_point = true;
  int count = 0;
};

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
