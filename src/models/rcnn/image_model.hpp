#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/image_objects.hpp"
#include "models/device.hpp"

// Inference with a Mask R-CNN. This header is free of LibTorch.

namespace frustum {

struct ImageModelOptions {
  /// `KEY=VALUE`s for its MaskSettings, such as those that a bare state dict does not tell.
  std::vector<std::string> assignments;
  std::vector<std::string> class_names;  ///< In the order of its slots, without the background.
};

/// A model file of frustum's, or a state dict of torchvision's. On a GPU, calls take turns.
std::unique_ptr<ImageModel> LoadImageModel(const std::filesystem::path& path,
                                           const ImageModelOptions& options, const Device& device);

}  // namespace frustum
