#pragma once

#include <filesystem>

#include "formats/weights/safetensors.hpp"
#include "train/models/rcnn/mask_spec.hpp"

// Weights for Mask R-CNN, from whoever saved them. This header is free of LibTorch.

namespace frustum {

struct StateDict {
  std::filesystem::path origin;
  /// Under the names that torchvision's Mask R-CNN has today.
  std::map<std::string, StoredTensor> tensors;
  /// A file of frustum's says it whole. Of others it has what their keys and shapes tell.
  MaskSpec spec;
  bool is_ours = false;
  bool is_only_backbone = false;  ///< An ImageNet ResNet, as timm or torchvision saves one.
};

StateDict ReadStateDict(const std::filesystem::path& path);

}  // namespace frustum
