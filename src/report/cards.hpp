#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "eval/object_evaluation.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "report/drawing.hpp"

namespace frustum {

/// A scene with what a run wrote for it.
struct SceneResult {
  Frame scene;            ///< With one view.
  std::size_t index = 0;  ///< Its place in the run.
  SceneBoxes boxes;
  bool has_labels = false;
  std::vector<std::uint16_t> point_instances;  ///< All 0 if the run wrote none.
};

/// A drive's frame with what a run wrote for it.
struct FrameResult {
  Frame frame;
  std::size_t index = 0;  ///< Its place in the run.
  FrameObjects found;
  std::vector<FrameObject> labels;
  bool has_labels = false;
};

struct CardOptions {
  std::span<const std::string> classes;
  bool has_points = false;
  double min_score = 0;  ///< A result that scores less, and has no point, is weak.
};

/// An object with its caption and the details that show under the pointer, but no colour.
Mark MarkOf(const KittiLabel& object, Mark::Kind kind, const CardOptions& options);

/// Every camera's picture, and all that is around the vehicle from above, under a heading.
std::string DriveCard(const FrameResult& result, const CardOptions& options);

/// A scene's two pictures under a heading.
std::string SceneCard(const SceneResult& result, const CardOptions& options);

/// One object of that scene from close by, with its points coloured by their fault.
std::string ObjectCard(const SceneResult& result, const ObjectEvaluation& object,
                       const CardOptions& options);

/// What the colours of ObjectCard() mean.
std::string ObjectKey(bool has_points);

/// KITTI's level of occlusion in words.
std::string_view OcclusionName(int occlusion);

}  // namespace frustum
