#pragma once

#include <filesystem>
#include <memory>

#include "core/image_objects.hpp"
#include "train/models/device.hpp"

// Inference with a Mask R-CNN. This header is free of LibTorch.

namespace frustum {

/// A model file of frustum's, or a state dict of torchvision's. On a GPU, calls take turns.
std::unique_ptr<ImageModel> LoadImageModel(const std::filesystem::path& path,
                                           const ImageModelOptions& options, const Device& device);

}  // namespace frustum
