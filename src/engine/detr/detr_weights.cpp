#include "engine/detr/detr_weights.hpp"

#include <cmath>

#include <Eigen/Core>

#include "formats/weights/tensor_values.hpp"

namespace frustum {

DetrWeights::DetrWeights(const DetrFiles& files)
    : path_(files.weights_path), reader_(path_), unread_(files.stored_names) {}

std::vector<float> DetrWeights::Values(const std::string& name,
                                       const std::vector<std::int64_t>& shape) {
  std::map<std::string, StoredTensor> read;
  if (const auto stored = unread_.extract(name)) read[name] = reader_.Read(stored.mapped());
  return ReadFloats(read, name, shape, path_);
}

std::vector<float> DetrWeights::ChannelsLast(const std::string& name, const LayerShape& shape) {
  std::vector sizes{shape.outputs, shape.inputs};
  if (shape.kernel > 0) sizes.insert(sizes.end(), 2, shape.kernel);
  std::vector<float> weights = Values(name + ".weight", sizes);
  const std::int64_t taps = shape.kernel * shape.kernel;
  for (std::int64_t k = 0; taps > 1 && k < shape.outputs; ++k) {
    float* of_output = &weights[k * shape.Depth()];
    const Eigen::MatrixXf stored = Eigen::MatrixXf::Map(of_output, taps, shape.inputs);
    Eigen::MatrixXf::Map(of_output, shape.inputs, taps) = stored.transpose();
  }
  return weights;
}

LayerWeights DetrWeights::Layer(const std::string& name, const LayerShape& shape,
                                const LayerRole& role) {
  return {shape, role, ChannelsLast(name, shape), Values(name + ".bias", {shape.outputs})};
}

LayerWeights DetrWeights::FoldedLayer(const std::string& name, const std::string& norm,
                                      const LayerShape& shape, const LayerRole& role) {
  auto [scale, bias] = Norm(norm, shape.outputs);
  const std::vector<float> mean = Values(norm + ".running_mean", {shape.outputs});
  const std::vector<float> variance = Values(norm + ".running_var", {shape.outputs});
  std::vector<float> weights = ChannelsLast(name, shape);
  for (std::int64_t k = 0; k < shape.outputs; ++k) {
    const auto gain = static_cast<float>(scale[k] / std::sqrt(variance[k] + kNormEpsilon));
    Eigen::ArrayXf::Map(&weights[k * shape.Depth()], shape.Depth()) *= gain;
    bias[k] -= gain * mean[k];
  }
  return {shape, role, std::move(weights), std::move(bias)};
}

NormWeights DetrWeights::Norm(const std::string& name, std::int64_t width) {
  return {Values(name + ".weight", {width}), Values(name + ".bias", {width})};
}

void DetrWeights::RequireAllRead() const {
  if (!unread_.empty()) throw SpareTensor(unread_.begin()->first, path_);
}

}  // namespace frustum
