#pragma once

#include <memory>

#include "core/device.hpp"
#include "engine/pillars/pillar_net.hpp"

// This header is free of LibTorch.

namespace frustum {

/// A PillarModel with the weights of a proposer's file.
std::unique_ptr<PillarNet> LoadPillarModel(const std::filesystem::path& path, const Device& device);

}  // namespace frustum
