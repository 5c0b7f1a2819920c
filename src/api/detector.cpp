#include "frustum/detector.hpp"

#include "api/warning_relay.hpp"
#include "frustum/error.hpp"
#include "label/frame_checks.hpp"
#include "propose/detectors.hpp"
#include "propose/image_models.hpp"

namespace frustum {

struct BoxDetector::State {
  ClassMap class_map;
  std::shared_ptr<const ImageModel> model;
};

BoxDetector::BoxDetector(const BoxDetectorOptions& options) {
  WarningRelay relay(options.on_warning, options.on_note);
  state_ = std::make_shared<State>(
      ClassMap(options.class_map),
      OpenDetectorModel(options.model, {options.settings, options.model_classes, options.size},
                        {options.device, options.precision}, relay)
          .model);
  if (!options.classes.empty())
    RequireWantedClass(*state_->model, state_->class_map, options.classes);
}

std::vector<Detection> BoxDetector::Detect(const Image& image) const {
  if (image.IsEmpty()) throw OptionError("the image has no pixels");
  return DetectFrame({.views = {{.image = image}}})[0];
}

FrameDetections BoxDetector::DetectFrame(const Frame& frame) const {
  std::vector<const View*> views;
  for (const View& view : frame.views) {
    CheckImage(view.image);
    if (!view.image.IsEmpty()) views.push_back(&view);
  }
  FrameDetections found = DetectInViews(*state_->model, views);
  FrameDetections detections(frame.views.size());
  for (std::size_t k = 0; k < views.size(); ++k) {
    for (Detection& detection : found[k]) state_->class_map.Rename(detection.class_name);
    detections[views[k] - frame.views.data()] = std::move(found[k]);
  }
  return detections;
}

}  // namespace frustum
