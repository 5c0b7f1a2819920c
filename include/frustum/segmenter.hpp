#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/instance.hpp"
#include "frustum/object.hpp"
#include "frustum/scene.hpp"

namespace frustum {

struct SegmenterOptions {
  /// A model file, a training run's folder, or a bundled model: `kitti` (non-commercial), `sim`, or
  /// `road`, which knows ten classes and is the best choice for any vehicle but KITTI's.
  std::string model = "kitti";
  std::string device = "auto";     ///< auto, cpu, cuda or cuda:N.
  std::string precision = "auto";  ///< auto, fp32 or bf16.
  double min_score = 0.25;         ///< What a 2D box must score to claim points.
  /// Of 3D boxes of one class that overlap by more than this IoU, only the best claims points.
  double nms_iou = 0.1;
  /// Hears, during construction, if a slower path has to be taken. Nothing is ever printed.
  std::function<void(std::string_view)> on_warning;
  /// Classes that the model has no name for, but is to segment too. Only `road` can do that.
  std::vector<std::string> more_classes;
  /// Whether `road` may change a 2D box's class where the points show another, as for a van that a
  /// detector calls a car. Turn it off for boxes whose classes are certain.
  bool corrects_classes = true;
};

/// A loaded model. Copies share it. All errors are a frustum::Error, but for a lack of memory and a
/// device's own failure.
class InstanceSegmenter {
 public:
  explicit InstanceSegmenter(const SegmenterOptions& options = {});

  /// The classes that it knows. A 2D box's class is matched without case.
  const std::vector<std::string>& Classes() const;

  /// Labels every point, and fits a 3D box to each 2D box that is of a known class and holds a
  /// point. Any number of threads may call it at once.
  SceneInstances Segment(const Scene& scene, std::span<const Detection> detections) const;

  /// The same for any number of cameras. An object that several cameras see is one object, and an
  /// object that an image's edge cuts is followed past that edge.
  FrameObjects SegmentFrame(const Frame& frame, const FrameDetections& detections) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace frustum
