#pragma once

#include <span>

#include "sources/sequences.hpp"

// A camera's image may have been taken before or after the scan that it is stored with.

namespace frustum {

/// The way of a vehicle through a sequence.
class Way {
 public:
  /// The frames are in the order of time.
  explicit Way(std::span<const TimedFrame> frames);

  /// From the LiDAR's frame at one time to its frame at another. Unset where poses are lacking.
  std::optional<Transform> Step(double from, double to) const;

 private:
  std::vector<double> seconds_;
  std::vector<Transform> poses_;
};

/// The image that is nearest in time to a scan.
struct Shot {
  std::string frame;  ///< The one that it is stored with. Empty if no image is near enough.
  /// From the scan's frame to that of the LiDAR when the image was taken.
  Transform then_from_scan = Transform::Identity();
};

/// One for each frame, where every image was taken `offset` seconds after the scan of its frame.
std::vector<Shot> MatchShots(std::span<const TimedFrame> frames, double offset);

}  // namespace frustum
