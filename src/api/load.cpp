#include "frustum/load.hpp"

#include <fmt/format.h>

#include "api/warning_relay.hpp"
#include "formats/calibration/rig_file.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "propose/detectors.hpp"

namespace frustum {
namespace {

void RequireOneCamera(const std::filesystem::path& path, std::size_t cameras, const char* instead) {
  if (cameras == 1) return;
  throw InputError(path, fmt::format("has {} cameras, so it needs {}()", cameras, instead));
}

}  // namespace

LoadedFrame LoadFrame(const LoadOptions& options) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(options.scan, ignored)) {
    throw InputError(options.scan, "no such file");
  }
  SourceOptions reading{.rig = options.rig, .image = options.image};
  const LoadOptions usual;
  if (options.point_width != usual.point_width)
    reading.scan_format.point_width = options.point_width;
  if (options.intensity_max != usual.intensity_max) {
    reading.scan_format.intensity_max = options.intensity_max;
  }
  const std::unique_ptr<FrameSource> source = OpenFrames(options.scan, reading, Needs::kScans);
  WarningRelay relay(options.on_warning);
  source->Announce(relay);
  const std::vector<std::string> ids = source->Ids();
  LoadedFrame loaded{source->ReadFrame(ids[0]), FrameDetections(source->Facts().cameras.size())};
  if (options.boxes.empty()) return loaded;

  const DetectorOptions boxes{.stored = {options.boxes, {options.box_classes}},
                              .wanted = options.classes};
  loaded.detections = OpenDetector(boxes, *source, ids, relay)->DetectAll(loaded.frame);
  return loaded;
}

LoadedScene LoadScene(const LoadOptions& options) {
  LoadedFrame loaded = LoadFrame(options);
  RequireOneCamera(options.scan, loaded.frame.views.size(), "LoadFrame");
  return {ToScene(loaded.frame, 0), std::move(loaded.detections[0])};
}

std::vector<View> LoadViews(const std::filesystem::path& path) {
  if (IsKittiCalibration(path)) {
    Calibration calibration = ReadKittiCalibration(path);
    calibration.level_from_camera = LevelFromCamera(calibration.camera_from_lidar);
    return {{.camera = std::string(kOnlyCamera), .calibration = calibration}};
  }
  const RigFile rig = LoadRigFile(path);
  std::vector<View> views;
  Reporter silent;
  for (const Calibration& calibration : rig.ReadCalibrations(silent)) {
    views.push_back(
        {.camera = rig.NamesCameras() ? rig.cameras[views.size()].name : std::string(kOnlyCamera),
         .calibration = calibration});
  }
  return views;
}

Calibration LoadCalibration(const std::filesystem::path& path) {
  const std::vector<View> views = LoadViews(path);
  RequireOneCamera(path, views.size(), "LoadViews");
  return views[0].calibration;
}

}  // namespace frustum
