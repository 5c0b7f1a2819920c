#include "label/labelling.hpp"

#include "core/remarks.hpp"
#include "formats/weights/safetensors.hpp"
#include "frustum/error.hpp"
#include "propose/boxes_3d.hpp"
#include "propose/image_models.hpp"

namespace frustum {

std::string LabellingOptions::DetectorName() const {
  return detector.value_or(std::string(kDefaultDetector));
}

std::string LabellingOptions::BoxSource() const {
  const std::string of_cameras = UsesDetector() ? "the detector " + DetectorName() : boxes.boxes;
  if (segmenter.find.value_or(Find::kCameras) == Find::kCameras) return of_cameras;
  const std::string of_scans = boxes_3d.empty() ? "the scans" : "the 3D boxes in " + boxes_3d;
  return segmenter.find == Find::kLidar ? of_scans : fmt::format("{} and {}", of_scans, of_cameras);
}

void LabellingOptions::SettleFind(const FrameSource& source, std::span<const std::string> ids) {
  const bool names_cameras = detector || !boxes.boxes.empty() || boxes.format != BoxFormat() ||
                             detector_options != ImageModelOptions();
  const bool names_scans = !boxes_3d.empty() || segmenter.proposer || segmenter.reach;
  if (!segmenter.find && names_cameras) segmenter.find = names_scans ? Find::kBoth : Find::kCameras;
  if (!segmenter.find)
    segmenter.find =
        names_scans || CountImages(source, ids, 1) == 0 ? Find::kLidar : Find::kCameras;
  if (segmenter.find != Find::kLidar && source.Facts().cameras.empty()) {
    throw InputError(
        source.Facts().root,
        "has no camera, which 2D boxes need: it needs the folder calib (or --calib-dir) "
        "or a rig.toml (or --rig)");
  }
}

void LabellingOptions::Check() const {
  CheckSegmenterOptions(segmenter);
  if (detector && !UsesDetector())
    throw OptionError("name either 2D boxes or a detector, not both");
  if (segmenter.find == Find::kLidar &&
      (detector || !boxes.boxes.empty() || detector_options != ImageModelOptions()))
    throw OptionError("--find lidar takes no 2D boxes and no detector: see --find both");
  if ((segmenter.proposer || segmenter.reach) && !boxes_3d.empty())
    throw OptionError(
        "--boxes-3d takes the place of the proposer, which --proposer and --reach are for");
  if (segmenter.find == Find::kCameras &&
      (segmenter.proposer || segmenter.reach || !boxes_3d.empty()))
    throw OptionError("--find cameras takes no --proposer, --reach or --boxes-3d: see --find both");
  if (boxes.boxes.empty() && boxes.format != BoxFormat()) {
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
  const bool uses_cameras = segmenter.find != Find::kLidar;
  if (WantsAllClasses(segmenter) && uses_cameras)
    segmenter.more_classes = ListClasses(boxes, source, ids);
  std::shared_ptr<const FrameSource> boxes_3d;
  if (!options.boxes_3d.empty()) boxes_3d = source.WithLabels(options.boxes_3d);
  if (WantsAllClasses(segmenter) && boxes_3d)
    std::ranges::move(ListClasses3d(*boxes_3d, ids), std::back_inserter(segmenter.more_classes));
  if (WantsAllClasses(segmenter) && options.UsesProposer()) {
    const std::filesystem::path file = ProposerFile(segmenter);
    std::ranges::move(ParsePillarSpec(ReadSafetensors(file).metadata, file).classes,
                      std::back_inserter(segmenter.more_classes));
  }
  Labeller labeller(segmenter, once, share);
  if (model.model)
    RequireWantedClass(*model.model, ClassMap(source.Facts().class_map),
                       labeller.GetSegmenter().Classes());
  return {
      model.kept,
      JoinDetectors(uses_cameras ? OpenDetector(boxes, source, ids, reporter) : nullptr, boxes_3d),
      std::move(labeller)};
}

}  // namespace frustum
