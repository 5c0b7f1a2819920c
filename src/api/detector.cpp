#include "frustum/detector.hpp"

#include "api/warning_relay.hpp"
#include "label/frame_checks.hpp"
#include "label/networks.hpp"
#include "propose/coco_classes.hpp"

namespace frustum {

struct BoxDetector::State {
  std::vector<Detection> Mapped(std::span<const ImageObject> objects) const {
    std::vector<Detection> detections = NamedDetections(*model, objects);
    for (Detection& detection : detections) class_map.Rename(detection.class_name);
    return classes.empty() ? detections : FromCocoClasses(std::move(detections), classes);
  }

  ClassMap class_map;
  std::shared_ptr<const ImageModel> model;
  std::vector<std::string> classes;
};

BoxDetector::BoxDetector(const BoxDetectorOptions& options) {
  WarningRelay relay(options.on_warning, options.on_note);
  const NetworkOptions networks{
      .detector = options.model,
      .detector_options = {options.settings, options.model_classes, options.size},
      .device = {options.device, options.precision}};
  state_ = std::make_shared<State>(ClassMap(options.class_map),
                                   OpenDetectorModel(networks, relay).model, options.classes);
  if (!options.classes.empty())
    RequireWantedClass(*state_->model, state_->class_map, options.classes);
}

std::vector<Detection> BoxDetector::Detect(const Image& image) const {
  CheckImage(image);
  if (image.IsEmpty()) throw OptionError("the image has no pixels");
  return state_->Mapped(state_->model->Find(image, /*with_masks=*/false));
}

FrameDetections BoxDetector::DetectFrame(const Frame& frame) const {
  std::vector<const Image*> images;
  for (const View& view : frame.views) {
    CheckImage(view.image);
    if (!view.image.IsEmpty()) images.push_back(&view.image);
  }
  const std::vector<std::vector<ImageObject>> found = state_->model->FindAll(images);
  FrameDetections detections;
  auto next = found.begin();
  for (const View& view : frame.views) {
    detections.push_back(view.image.IsEmpty() ? std::vector<Detection>() : state_->Mapped(*next++));
  }
  return detections;
}

}  // namespace frustum
