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
#include "frustum/scan.hpp"

namespace frustum {

struct SegmenterOptions {
  /// A model file, a training run's folder, or a bundled model: `kitti` (for non-commercial use
  /// only), `sim` or `road`. `road` knows ten classes, and is the best choice unless the data comes
  /// from KITTI's own vehicle.
  std::string model = "kitti";
  std::string device = "auto";     ///< auto, cpu, cuda or cuda:N.
  std::string precision = "auto";  ///< auto, fp32 or bf16.
  double min_score = 0.25;         ///< An object whose 2D box scores less gets no points.
  /// If 3D boxes of one class overlap by more than this IoU, only the best of them gets points.
  double nms_iou = 0.1;
  /// The constructor calls this if it has to fall back to slower code. The library never prints.
  std::function<void(std::string_view)> on_warning;
  /// Further classes to segment, which the model was not trained on. Of the bundled models, only
  /// `road` accepts them.
  std::vector<std::string> more_classes;
  /// Whether `road` may change a 2D box's class when the points show a different class, such as a
  /// van that the detector called a car. Turn this off if your boxes' classes are certain.
  bool corrects_classes = true;
};

/// A loaded model that labels points and fits 3D boxes. Copies share the model. Every error is a
/// frustum::Error, unless memory runs out or the device itself fails.
class InstanceSegmenter {
 public:
  explicit InstanceSegmenter(const SegmenterOptions& options = {});

  /// The classes that the model segments. A 2D box's class may differ from these in letter case.
  const std::vector<std::string>& Classes() const;

  /// Labels every point of a scene. Each 2D box that has a known class and contains at least one
  /// point gets a 3D box. Any number of threads may call this function at once.
  SceneInstances Segment(const Scene& scene, std::span<const Detection> detections) const;

  /// Works like Segment(), for a frame with any number of cameras. An object that several cameras
  /// see is returned once. If an image's edge cuts an object, the points past the edge are labelled
  /// too.
  FrameObjects SegmentFrame(const Frame& frame, const FrameDetections& detections) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace frustum
