#pragma once

#include <functional>

#include "check/check.hpp"

namespace frustum {

/// Calls `check` for each camera, and joins what it finds. In a drive, a finding that every camera
/// has is said once, and any other is said with its camera's name.
Findings JoinCameras(std::span<const std::string> names,
                     const std::function<Findings(std::size_t)>& check);

}  // namespace frustum
