#pragma once

#include <filesystem>
#include <memory>

#include "core/device.hpp"
#include "core/image_objects.hpp"

// Inference with DETR. This header is free of LibTorch.

namespace frustum {

/// The DETR in a folder that the `transformers` package saved. Its one setting is
/// `detect.min_score`. On a GPU, images of one size pass through it together, and calls take turns.
std::unique_ptr<ImageModel> LoadDetr(const std::filesystem::path& folder,
                                     const ImageModelOptions& options, const Device& device);

}  // namespace frustum
