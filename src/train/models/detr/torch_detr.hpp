#pragma once

#include <memory>

#include "core/device.hpp"
#include "engine/detr/detr_network.hpp"

namespace frustum {

/// DETR on LibTorch's operators, for any number of images at a time. With bf16, only the backbone
/// runs in that type. This header is free of LibTorch.
std::unique_ptr<DetrNetwork> LoadTorchDetr(const DetrFiles& files, const Device& device);

}  // namespace frustum
