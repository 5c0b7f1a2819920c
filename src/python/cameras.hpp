#pragma once

#include <span>

#include "core/upright.hpp"

namespace frustum::python {

/// The way in which objects stand for a rig with these cameras. With none, the LiDAR's z is up.
Upright UprightOf(std::span<const Calibration> cameras);

}  // namespace frustum::python
