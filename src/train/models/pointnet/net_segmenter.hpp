#pragma once

#include <filesystem>
#include <memory>

#include "engine/spec_segmenter.hpp"
#include "train/models/device.hpp"

// Chooses what runs a Frustum-PointNet's inference. This header is free of LibTorch.

namespace frustum {

class FrustumNet;

/// The fastest form of `net` on its device, with the weights as they are now: the engine on a CPU,
/// and fused kernels on a GPU. `reporter` hears of each chain of layers that has no kernel. If a
/// kernel fails its check, it warns and uses LibTorch's operations, as it does on a device that is
/// not to fuse.
std::unique_ptr<SpecSegmenter> MakeSegmenter(std::shared_ptr<const FrustumNet> net,
                                             Reporter* reporter = nullptr);

/// The same for a model file.
std::unique_ptr<SpecSegmenter> LoadSegmenter(const std::filesystem::path& path,
                                             const Device& device, Reporter* reporter = nullptr);

}  // namespace frustum
