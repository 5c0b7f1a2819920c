#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/upright.hpp"
#include "frustum/object.hpp"
#include "python/bindings.hpp"

namespace frustum::python {

using InstanceArray = nb::ndarray<const std::int32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// For each 2D box a row as Model takes it, the class and the track.
using ListedBoxes = std::tuple<std::vector<std::array<double, 9>>, std::vector<std::string>,
                               std::vector<std::optional<int>>>;
ListedBoxes ListBoxes(std::span<const Detection> detections);

/// A frame's objects as the package lists them: the kept ones first, with the points' instances
/// numbered to match.
struct ListedObjects {
  /// It does not need the GIL.
  ListedObjects(FrameObjects found, const Upright& upright);

  /// Gives the members as a tuple, with each yaw in its object's row. It needs the GIL.
  nb::tuple Take();

  std::vector<FrameObject> objects;
  /// A row for each object: its centre, its size, and the rows of its rotation at a yaw of 0.
  /// NumPy slices one array much faster than it takes many small ones.
  std::vector<double> boxes;
  std::vector<double> yaws;
  std::vector<std::int32_t> point_instances;
  std::vector<float> point_probabilities;
};

}  // namespace frustum::python
