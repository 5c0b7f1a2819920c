#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/detr/detr_files.hpp"
#include "engine/layers/layer_weights.hpp"
#include "formats/weights/safetensors.hpp"

namespace frustum {

/// Reads a DETR's weights one layer at a time. A tensor that is missing, of another shape or not
/// finite is an InputError.
class DetrWeights {
 public:
  explicit DetrWeights(const DetrFiles& files);

  std::vector<float> Values(const std::string& name, const std::vector<std::int64_t>& shape);
  /// A layer that has a bias of its own.
  LayerWeights Layer(const std::string& name, const LayerShape& shape, const LayerRole& role);
  /// A convolution with the batch norm `norm` folded into it.
  LayerWeights FoldedLayer(const std::string& name, const std::string& norm,
                           const LayerShape& shape, const LayerRole& role);
  NormWeights Norm(const std::string& name, std::int64_t width);
  /// Throws if the file has a tensor that nobody has asked for.
  void RequireAllRead() const;

 private:
  std::vector<float> ChannelsLast(const std::string& name, const LayerShape& shape);

  std::filesystem::path path_;
  SafetensorsReader reader_;
  std::map<std::string, std::string> unread_;
};

}  // namespace frustum
