#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "eval/object_evaluation.hpp"
#include "frustum/object.hpp"

namespace frustum {

/// A frame with what a run wrote for it.
struct FrameResult {
  Frame frame;
  std::size_t index = 0;  ///< Its place in the run.
  FrameObjects found;
  std::vector<FrameObject> labels;
  SceneBoxes boxes;  ///< Only for KITTI's figures.
  bool has_labels = false;
};

struct CardOptions {
  std::span<const std::string> classes;
  bool has_points = false;
};

/// Every camera's picture, and the scan from above, under a heading.
std::string FrameCard(const FrameResult& result, const CardOptions& options);

/// One object of that frame from close by, with its points coloured by their fault.
std::string ObjectCard(const FrameResult& result, const ObjectEvaluation& object,
                       const CardOptions& options);

/// What the colours of ObjectCard() mean.
std::string ObjectKey(bool has_points);

/// KITTI's level of occlusion in words.
std::string_view OcclusionName(int occlusion);

}  // namespace frustum
