#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/lidar_box.hpp"

// An object is one thing in a frame, however many cameras see it.

namespace frustum {

/// An object's 2D box in one view.
struct Sighting {
  std::size_t view = 0;             ///< The place of the view in its frame.
  std::size_t detection_index = 0;  ///< The place of the 2D box among those of that view.
  Box2d box;
  std::optional<int> track{};  ///< The id that the file of the 2D box gives it.
};

/// Only a kept object has points. The others are listed because average precision needs them.
enum class ObjectStatus : std::uint8_t {
  kKept,
  kDuplicate,  ///< A better object of its class is in the same place.
  kWeak,       ///< Its 2D boxes score too low or show the own vehicle, or its 3D box is in doubt.
};

struct FrameObject {
  std::string class_name;
  /// The best 2D score, lowered as far as the 3D box is in doubt.
  double score = 0;
  LidarBox box;
  ObjectStatus status = ObjectStatus::kKept;
  std::vector<Sighting> sightings;  ///< At most one for each view, in the views' order.

  // Only tracked results have these.
  std::optional<int> track{};  ///< The same for one object in every frame.
  /// In metres a second, along the LiDAR's axes. It is over the ground if the drive has poses, and
  /// otherwise relative to the vehicle.
  std::optional<Eigen::Vector3d> velocity{};
  bool is_filled = false;  ///< The detector missed the object here, and its track gave the box.
};

/// The objects of a frame, and which points belong to them.
struct FrameObjects {
  std::vector<FrameObject> objects;
  /// For each point of the scan, in its order: k for `objects[k - 1]`, 0 for background.
  std::vector<std::uint16_t> point_instances;
  /// For each point, the probability that it is on its object; 0 for background.
  std::vector<float> point_probabilities;
};

}  // namespace frustum
