#pragma once

#include <deque>
#include <map>

#include "core/frames.hpp"
#include "frustum/object.hpp"
#include "viewer/recorder.hpp"

namespace frustum::viewer {

/// Where each track has been in the last seconds. Frames must come in the order of time.
class Trails {
 public:
  /// Logs the trails and the velocities of a frame's tracked objects, under `world/lidar`.
  void Log(const Recorder& recorder, const Moment& moment, const FrameObjects& found);

 private:
  struct Mark {
    double seconds = 0;
    Eigen::Vector3d place;  // In the world or, without poses, in the LiDAR frame.
  };

  std::map<int, std::deque<Mark>> marks_;
};

}  // namespace frustum::viewer
