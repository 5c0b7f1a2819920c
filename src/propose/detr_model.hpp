#pragma once

#include <filesystem>
#include <memory>

#include "core/device.hpp"
#include "core/image_objects.hpp"

namespace frustum {

/// The DETR in a folder that the `transformers` package saved. Its one setting is
/// `detect.min_score`. It runs in the engine if the device uses that, and otherwise in LibTorch.
/// On a GPU, images of one size pass through it together, and calls take turns.
std::unique_ptr<ImageModel> LoadDetr(const std::filesystem::path& folder,
                                     const ImageModelOptions& options, const Device& device);

}  // namespace frustum
