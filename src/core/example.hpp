#pragma once

#include <optional>
#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"
#include "frustum/lidar_box.hpp"

// An example is a 2D box, good or bad, with what a model is to make of it. Labels cannot say that a
// box holds nothing, or which points are truly on an object. A simulator can.

namespace frustum {

struct Example {
  Detection detection;  ///< It has the true class, if the 2D box holds an object.
  LidarBox box;         ///< As a labeller would draw it.
  /// Exactly around the object, which a labeller's box may cut. Unset if there is no such object.
  std::optional<LidarBox> body;
};

/// A frame with one view, and the examples in that view.
struct ExampleFrame {
  Frame frame;
  std::vector<Example> examples;
};

}  // namespace frustum
