#include "label/labelling.hpp"

#include "core/remarks.hpp"
#include "frustum/error.hpp"
#include "propose/image_models.hpp"

namespace frustum {

std::string LabellingOptions::DetectorName() const {
  return detector.value_or(std::string(kDefaultDetector));
}

std::string LabellingOptions::BoxSource() const {
  return UsesDetector() ? "the detector " + DetectorName() : boxes.boxes;
}

void LabellingOptions::Check() const {
  CheckSegmenterOptions(segmenter);
  if (detector && !UsesDetector())
    throw OptionError("name either 2D boxes or a detector, not both");
  if (UsesDetector() && boxes.format != BoxFormat()) {
    throw OptionError(
        "the flags that say how to read files of 2D boxes, such as --box-classes, need --boxes. "
        "For a detector's classes, see --detector-classes");
  }
}

Labelling OpenLabelling(const LabellingOptions& options, const FrameSource& source,
                        std::span<const std::string> ids, const MachineShare& share,
                        const std::filesystem::path& kept_boxes, Reporter& reporter) {
  Remarks once(&reporter);  // Both networks may say the same of the device.
  SegmenterOptions segmenter = options.segmenter;
  ModelFile(segmenter);  // A wrong name is refused before any download.
  DetectorOptions boxes{options.boxes};
  DetectorModel& model = boxes.model;
  if (options.UsesDetector()) {
    model = OpenDetectorModel(options.DetectorName(), options.detector_options,
                              DeviceOf(segmenter, share), once);
    if (!kept_boxes.empty())
      model.kept = std::make_shared<KeptBoxes>(kept_boxes, model.stamp, model.model->Categories(),
                                               share.global_rank);
  }
  if (WantsAllClasses(segmenter)) segmenter.more_classes = ListClasses(boxes, source, ids);
  Labeller labeller(segmenter, once, share);
  if (model.model)
    RequireWantedClass(*model.model, ClassMap(source.Facts().class_map),
                       labeller.GetSegmenter().Classes());
  return {model.kept, OpenDetector(boxes, source, ids, reporter), std::move(labeller)};
}

}  // namespace frustum
