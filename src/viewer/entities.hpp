#pragma once

#include <span>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/object.hpp"
#include "viewer/recorder.hpp"

// What a frame looks like in the viewer. docs/viewer.md lists the entities.

namespace frustum::viewer {

/// A frame's objects, sorted for showing.
struct ShownInstances {
  FrameObjects found;
  /// Places in `found.objects`: of the kept ones, and of the duplicates and the weak ones.
  std::vector<std::size_t> strong;
  std::vector<std::size_t> weak;
  /// The 2D boxes that gave no instance: they hold no points, or the model lacks their class.
  FrameDetections unused;
};

// Under `world/lidar`, in the LiDAR frame.

/// A scan that has no calibration, taking its z axis as up.
void LogBareCloud(const Recorder& recorder, const Scan& cloud);
/// The scan, stood upright, and where the cameras are.
void LogCloud(const Recorder& recorder, const Frame& frame);
void LogTruthInCloud(const Recorder& recorder, std::span<const FrameObject> labels);
void LogInstancesInCloud(const Recorder& recorder, const Frame& frame, const ShownInstances& shown);

// Under `image`, in the pixels of the frame's Mosaic, as the lenses drew them.

void LogImages(const Recorder& recorder, const Frame& frame);
void LogTruthInImages(const Recorder& recorder, const Frame& frame,
                      std::span<const FrameObject> labels);
void LogInstancesInImages(const Recorder& recorder, const Frame& frame,
                          const ShownInstances& shown);

}  // namespace frustum::viewer
