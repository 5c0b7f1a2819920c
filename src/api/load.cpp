#include "frustum/load.hpp"

#include <fmt/format.h>

#include "api/warning_relay.hpp"
#include "formats/calibration/rig_file.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "frustum/error.hpp"
#include "propose/detectors.hpp"

namespace frustum {

LoadedFrame LoadFrame(const LoadOptions& options) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(options.scan, ignored)) {
    throw InputError(options.scan, "no such file");
  }
  const SourceOptions reading{.scan_format = {options.point_width, options.intensity_max},
                              .rig = options.rig,
                              .image = options.image};
  const std::unique_ptr<FrameSource> source = OpenFrames(options.scan, reading, Needs::kScans);
  WarningRelay relay(options.on_warning);
  source->Announce(relay);
  const std::vector<std::string> ids = source->Ids();
  LoadedFrame loaded{source->ReadFrame(ids[0]), FrameDetections(source->Facts().cameras.size())};
  if (options.boxes.empty()) return loaded;

  const DetectorOptions boxes{.stored = {options.boxes, {options.box_classes}}};
  loaded.detections = OpenDetector(boxes, *source, ids, relay)->DetectAll(loaded.frame);
  return loaded;
}

Rig LoadRig(const std::filesystem::path& path) {
  Reporter silent;
  return IsKittiCalibration(path) ? ReadKittiRig(path) : LoadRigFile(path).Read(silent);
}

std::vector<View> LoadViews(const std::filesystem::path& path) { return LoadRig(path).cameras; }

Calibration LoadCalibration(const std::filesystem::path& path) {
  const std::vector<View> views = LoadViews(path);
  if (views.size() != 1)
    throw InputError(path, fmt::format("has {} cameras, so it needs LoadViews()", views.size()));
  return views[0].calibration;
}

}  // namespace frustum
