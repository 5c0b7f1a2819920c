#include "frustum/segmenter.hpp"

#include "api/warning_relay.hpp"
#include "core/options.hpp"
#include "label/frame_checks.hpp"
#include "label/networks.hpp"
#include "label/object_finder.hpp"

namespace frustum {
struct InstanceSegmenter::State {
  FrameObjects Find(Frame frame, const FrameDetections& detections, bool completes) const {
    CheckFrame(frame, detections, /*names_views=*/completes);
    return FindObjects(std::move(frame), detections, networks.GetSegmenter(),
                       {min_score, nms_iou, completes});
  }

  Networks networks;
  double min_score = 0;
  double nms_iou = 1;
};

InstanceSegmenter::InstanceSegmenter(const SegmenterOptions& options) {
  RequireInRange("min_score", options.min_score, -1e9, 1e9);
  RequireInRange("nms_iou", options.nms_iou, 0, 1);
  WarningRelay relay(options.on_warning);
  state_ = std::make_shared<State>(Networks({.model = options.model,
                                             .more_classes = options.more_classes,
                                             .corrects_classes = options.corrects_classes,
                                             .device = {options.device, options.precision}},
                                            relay),
                                   options.min_score, options.nms_iou);
}

const std::vector<std::string>& InstanceSegmenter::Classes() const {
  return state_->networks.GetSegmenter().Classes();
}

SceneInstances InstanceSegmenter::Segment(const Scene& scene,
                                          std::span<const Detection> detections) const {
  FrameObjects found =
      state_->Find(ToFrame(scene), {{detections.begin(), detections.end()}}, /*completes=*/false);
  SceneInstances instances{
      {}, std::move(found.point_instances), std::move(found.point_probabilities)};
  for (const FrameObject& object : found.objects) {
    const Sighting& sighting = object.sightings[0];
    instances.instances.push_back({{object.class_name, sighting.box, object.score},
                                   ToCameraFrame(object.box, scene.calibration),
                                   sighting.detection_index});
  }
  return instances;
}

FrameObjects InstanceSegmenter::SegmentFrame(const Frame& frame,
                                             const FrameDetections& detections) const {
  return state_->Find(frame, detections, /*completes=*/true);
}

}  // namespace frustum
