#include "label/labelling.hpp"

#include "core/options.hpp"
#include "core/remarks.hpp"
#include "engine/device_choice.hpp"
#include "formats/weights/safetensors.hpp"
#include "frustum/error.hpp"
#include "propose/boxes_3d.hpp"
#include "propose/image_models.hpp"

namespace frustum {

std::string LabellingOptions::DetectorName() const {
  return detector.value_or(std::string(kDefaultDetector));
}

std::string LabellingOptions::BoxSource() const {
  std::string of_cameras = UsesDetector() ? "the detector " + DetectorName() : boxes.boxes;
  if (segmenter.find.value_or(Find::kCameras) == Find::kCameras) return of_cameras;
  const std::string of_scans = boxes_3d.empty() ? "the scans" : "the 3D boxes in " + boxes_3d;
  return segmenter.find == Find::kLidar ? of_scans : fmt::format("{} and {}", of_scans, of_cameras);
}

void LabellingOptions::SettleFind(const FrameSource& source, std::span<const std::string> ids) {
  const bool names_detector = detector || detector_options != ImageModelOptions() || look_every;
  const bool names_scans = !boxes_3d.empty() || segmenter.proposer || segmenter.reach;
  if (!segmenter.find && !boxes.boxes.empty()) {
    const bool needs_scans = names_scans || look_every ||
                             AreSparseKeptBoxes(boxes.PathIn(source.Facts().parts[0]), source, ids);
    segmenter.find = needs_scans ? Find::kBoth : Find::kCameras;
  }
  if (!segmenter.find) {
    const bool wants_cameras = names_detector || (boxes_3d.empty() && source.Facts().opens_images &&
                                                  CountImages(source, ids, 1) > 0);
    segmenter.find = wants_cameras ? Find::kBoth : Find::kLidar;
  }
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
  RequireInRange("--look-every", look_every.value_or(0), 0, 1e9);
  if (look_every && segmenter.find.value_or(Find::kBoth) != Find::kBoth)
    throw OptionError(
        "--look-every is for --find both, where the scans fill the time between looks");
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
  // A wrong name or device is refused before any download.
  ModelFile(segmenter);
  ChooseInferenceDevice(DeviceOf(segmenter, share), /*needs_torch=*/false, once);
  DetectorOptions boxes{options.boxes};
  DetectorModel& model = boxes.model;
  if (options.UsesDetector()) {
    model = OpenDetectorModel(options.DetectorName(), options.detector_options,
                              DeviceOf(segmenter, share), once);
    model.skips_sky = segmenter.find == Find::kBoth && model.takes_any_shape;
    if (!kept_boxes.empty())
      model.kept = std::make_shared<KeptBoxes>(kept_boxes, model.stamp, model.model->Categories(),
                                               share.global_rank);
  }
  const bool uses_cameras = segmenter.find != Find::kLidar;
  std::vector<std::string> detector_classes;
  if (segmenter.find == Find::kBoth || (uses_cameras && WantsAllClasses(segmenter)))
    detector_classes = ListClasses(boxes, source, ids);
  if (WantsAllClasses(segmenter) && uses_cameras) segmenter.more_classes = detector_classes;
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
      std::move(labeller), std::move(detector_classes)};
}

}  // namespace frustum
