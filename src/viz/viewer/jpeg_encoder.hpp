#pragma once

#include <cstdint>
#include <vector>

#include "frustum/scene.hpp"

namespace frustum::viewer {

/// The bytes of a JPEG file, good enough to look at closely.
std::vector<std::uint8_t> CompressForViewer(const Image& image);

}  // namespace frustum::viewer
