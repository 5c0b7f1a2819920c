#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/frame.hpp"
#include "frustum/scan.hpp"

namespace frustum {

/// The files of one scene or frame, in any format that `frustum infer` reads. If you leave `image`
/// or `rig` empty, frustum looks for that file in the folders around the scan.
struct LoadOptions {
  std::filesystem::path scan;
  std::filesystem::path image;
  std::filesystem::path rig;
  std::string boxes;        ///< Where the 2D boxes are, as for `--boxes`. Empty loads no boxes.
  std::string box_classes;  ///< The names of the boxes' class numbers, as for `--box-classes`.
  /// The segmenter's classes: pass InstanceSegmenter::Classes(). Unless the list has `person`, the
  /// persons in YOLO and COCO files become pedestrians and cyclists.
  std::vector<std::string> classes;
  /// The number of floats for each point of a `.bin` scan, and the intensity that stands for 1. A
  /// value that you leave at its default is taken from the rig file, or worked out from the scan.
  int point_width = 4;
  double intensity_max = 1;
  /// Is called with each warning, such as for a key or a file that is not used. The library never
  /// prints.
  std::function<void(std::string_view)> on_warning;
};

struct LoadedScene {
  Scene scene;
  std::vector<Detection> detections;
};

/// Loads a scan with its image, calibration and 2D boxes. Throws an InputError if the rig has
/// several cameras.
LoadedScene LoadScene(const LoadOptions& options);

struct LoadedFrame {
  Frame frame;
  FrameDetections detections;
};

/// Loads a scan of a drive, with the image, calibration and 2D boxes of every camera.
LoadedFrame LoadFrame(const LoadOptions& options);

/// Loads one camera's calibration from a rig file, or from a calibration file of KITTI or of
/// another tool.
Calibration LoadCalibration(const std::filesystem::path& path);

/// Loads the calibration of every camera in a rig. Returns one view for each camera, sorted by the
/// cameras' names. The views have no images.
std::vector<View> LoadViews(const std::filesystem::path& path);

}  // namespace frustum
