#pragma once

#include <string>
#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/scan.hpp"

// A rig is a vehicle's sensors, and a frame is what they saw at one moment: one scan, and a view
// for each camera. A Scene is a frame with one camera.

namespace frustum {

/// One camera's image and calibration.
struct View {
  std::string camera;  ///< The camera's name in the rig.
  Image image;         ///< May be empty: the points then have no colour.
  Calibration calibration;
};

struct Frame {
  std::string id;
  Scan cloud;
  std::vector<View> views;
};

/// The 2D boxes of a frame: one list for each view, in the order of Frame::views.
using FrameDetections = std::vector<std::vector<Detection>>;

}  // namespace frustum
