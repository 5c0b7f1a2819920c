#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/calibration.hpp"
#include "frustum/scan.hpp"

// A rig is a vehicle's sensors, and a frame is what they saw at one moment: one scan, and a view
// for each camera.

namespace frustum {

/// An image with three bytes for each pixel (red, green, blue), stored row by row from the top.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> rgb;

  bool IsEmpty() const { return rgb.empty(); }
};

/// One camera's image and calibration.
struct View {
  std::string camera;  ///< The camera's name in the rig.
  Image image;         ///< May be empty: the points then have no colour.
  Calibration calibration;
};

struct Rig {
  std::vector<View> cameras;                      ///< Sorted by name, and with no images.
  Eigen::Vector3d up = Eigen::Vector3d::UnitZ();  ///< A unit vector in the LiDAR frame.
};

/// When and where a frame was recorded.
struct Moment {
  double seconds = 0;
  std::optional<Transform> world_from_lidar{};
};

/// What counts as an object.
enum class Protocol : std::uint8_t {
  /// All of a thing: also past an image's edge and behind what hides it from the cameras, but
  /// without the road under it. Things that the model doubts are rejected, and so are duplicates.
  kWhole,
  /// What KITTI's benchmark scores: the points within one 2D box. Boxes that a person drew are
  /// never duplicates.
  kKitti,
};

struct Frame {
  std::string id;
  Scan cloud;
  std::vector<View> views;
  /// The rig's. If you leave it unset, it is the one that the views' calibrations were made with,
  /// or the one that the scan's ground shows if there is no view.
  std::optional<Eigen::Vector3d> up{};
  std::optional<Moment> moment{};  ///< Only tracking needs it.
  Protocol protocol = Protocol::kWhole;
};

/// The 2D boxes of a frame: one list for each view, in the order of Frame::views.
using FrameDetections = std::vector<std::vector<Detection>>;

}  // namespace frustum
