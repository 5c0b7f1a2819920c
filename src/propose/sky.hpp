#pragma once

#include "frustum/frame.hpp"

namespace frustum {

/// How many rows at the top of the view's image show no road user that the scans could miss. It
/// depends on the calibration alone, and is 0 for a rolled camera.
int SkyRows(const View& view);

}  // namespace frustum
