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

/// Sorts these frames into their sequences, by name. KITTI's frames are a tenth of a second apart
/// for each step in their numbers. Where they have none, a drive's `times.txt` and `poses.txt`
/// count.
std::vector<Sequence> OrderInTime(const FrameSource& source, std::span<const std::string> ids,
                                  Reporter& reporter);

/// Makes the source use this motion, and gives the sequences' frames their poses from it.
void FollowMotion(Motion motion, FrameSource& source, std::span<Sequence> sequences);

/// Whether a sequence is one continuous recording: most of a few scans follow the one before them
/// within a second or so, and overlap it.
bool IsContinuous(const FrameSource& source, const Sequence& sequence);

}  // namespace frustum
