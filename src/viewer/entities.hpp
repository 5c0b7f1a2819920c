#pragma once

#include <span>
#include <vector>

#include "core/object_label.hpp"
#include "frustum/instance.hpp"
#include "frustum/scene.hpp"
#include "viewer/recorder.hpp"

// What a scene looks like in the viewer. docs/viewer.md lists the entities.

namespace frustum::viewer {

/// A scene's instances, sorted for showing.
struct ShownInstances {
  SceneInstances found;
  /// Places in `found.instances`. A weak one has no points and a low score, as a duplicate does.
  std::vector<std::size_t> strong;
  std::vector<std::size_t> weak;
  /// The 2D boxes that gave no instance: they hold no points, or the model lacks their class.
  std::vector<Detection> unused;
};

// Under `world/lidar`, in the LiDAR frame.

/// A scan that has no calibration, taking its z axis as up.
void LogBareCloud(const Recorder& recorder, const PointCloud& cloud);
/// The scan, stood upright, and where the camera is.
void LogCloud(const Recorder& recorder, const Scene& scene);
void LogTruthInCloud(const Recorder& recorder, const Scene& scene,
                     std::span<const ObjectLabel> labels);
void LogInstancesInCloud(const Recorder& recorder, const Scene& scene, const ShownInstances& shown);

// Under `image`, in the pixels that the lens drew.

void LogImage(const Recorder& recorder, const Scene& scene);
void LogTruthInImage(const Recorder& recorder, const Scene& scene,
                     std::span<const ObjectLabel> labels);
void LogInstancesInImage(const Recorder& recorder, const Scene& scene, const ShownInstances& shown);

}  // namespace frustum::viewer
