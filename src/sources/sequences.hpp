#pragma once

#include <string>
#include <vector>

#include "sources/frame_source.hpp"

// A sequence is one recording of a source, such as a drive or one of nuScenes' scenes.

namespace frustum {

struct TimedFrame {
  std::string id;
  Moment moment;
};

struct Sequence {
  std::string name;                ///< Empty if the source is one recording.
  std::vector<TimedFrame> frames;  ///< In the order of time.
};

/// Sorts these frames into their sequences, by name. A plain folder may have a drive's
/// `times.txt` and `poses.txt` too. KITTI's frames are a tenth of a second apart for
/// each step in their numbers.
std::vector<Sequence> OrderInTime(const FrameSource& source, std::span<const std::string> ids,
                                  Reporter& reporter);

}  // namespace frustum
