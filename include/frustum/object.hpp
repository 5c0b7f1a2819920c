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
  std::size_t view = 0;             ///< The view's index in Frame::views.
  std::size_t detection_index = 0;  ///< The 2D box's index in the view's list of detections.
  Box2d box;
  std::optional<int> track{};  ///< The 2D box's own id, if it has one.
};

/// Only a kept object has points. Duplicate and weak objects are listed too, because they are
/// needed to compute average precision.
enum class ObjectStatus : std::uint8_t {
  kKept,
  kDuplicate,  ///< A better object of its class is in the same place.
  /// Its 2D boxes score too low or show the recording vehicle, or the model doubts its 3D box.
  kWeak,
};

/// What first showed that an object is there.
enum class FoundBy : std::uint8_t {
  kCamera,   ///< A 2D box, of this frame or of one that the object was followed from.
  kScan,     ///< The proposer.
  kBoxes3d,  ///< Another program's 3D box.
};

struct FrameObject {
  std::string class_name;
  /// The score of the best 2D box, or the proposer's. The more the model doubts the 3D box, the
  /// more it is lowered.
  double score = 1;
  LidarBox box;
  ObjectStatus status = ObjectStatus::kKept;
  std::vector<Sighting> sightings;  ///< At most one for each view, in the views' order.
  bool has_given_class = false;     ///< A person drew its 2D box, so tracking keeps its class too.

  // The members below are set only by tracking, or by labels that have them.
  /// An id that the object has in every frame. A weak object has one if its track was rejected.
  std::optional<int> track{};
  /// The chance that its track needs no correction. It is 1 where a person has checked the track.
  std::optional<double> confidence{};
  /// In metres a second, along the LiDAR's axes. The velocity is relative to the ground if the
  /// drive has poses, and otherwise relative to the recording vehicle.
  std::optional<Eigen::Vector3d> velocity{};
  bool is_filled = false;  ///< The detector missed the object here, and its track gave the box.

  FoundBy found_by = FoundBy::kCamera;
  /// True if a camera's 2D box bears the object out, in this frame or another. False if a camera
  /// had a clear view of its place and found nothing. Unset if no camera could tell.
  std::optional<bool> is_backed{};
};

/// The objects of a frame, and which points belong to them.
struct FrameObjects {
  std::vector<FrameObject> objects;
  /// One number for each point, in the scan's order: k means `objects[k - 1]`, and 0 background.
  std::vector<std::uint16_t> point_instances;
  /// For each point, the probability that it belongs to its object. Background points have 0.
  std::vector<float> point_probabilities;
};

}  // namespace frustum
