#pragma once

#include <set>
#include <span>
#include <utility>

#include <Eigen/Core>
#include <fmt/format.h>

#include "formats/weights/tensor_values.hpp"
#include "kernels/affine.hpp"

namespace frustum {

/// Reads a file's tensors, and knows which of them were never asked for.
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

/// Reads one network's layers in order, under PyTorch's names.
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

  /// Hidden layers of these widths, and then an output layer unless `outputs` is zero.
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

}  // namespace frustum
