#pragma once

#include <span>

#include "frustum/object.hpp"

namespace frustum {

/// An object of one frame whose correction in `earlier` is lacking in `later`, or null. Both are
/// corrections of `original`. Either it is back as it was, or it was added and is gone. An object
/// that was corrected in another way does not count. `drift` is as for ReturnedLabels.
const FrameObject* FindLostCorrection(std::span<const FrameObject> original,
                                      std::span<const FrameObject> earlier,
                                      std::span<const FrameObject> later, double drift);

}  // namespace frustum
