#pragma once

#include <cstdint>
#include <vector>

#include "core/upright.hpp"
#include "frustum/object.hpp"
#include "python/bindings.hpp"

namespace frustum::python {

/// A frame's objects as the package lists them: the kept ones first, with the points' instances
/// numbered to match.
struct ListedObjects {
  /// It does not need the GIL.
  ListedObjects(FrameObjects found, const Upright& upright);

  /// Gives these four members as a tuple, and leaves them empty. It needs the GIL.
  nb::tuple Take();

  std::vector<FrameObject> objects;
  std::vector<double> yaws;
  std::vector<std::int32_t> point_instances;
  std::vector<float> point_probabilities;
};

}  // namespace frustum::python
