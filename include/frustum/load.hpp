#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frustum/frame.hpp"

namespace frustum {

/// The files of one frame, in any format that `frustum infer` reads. If you leave `image`
/// or `rig` empty, frustum looks for that file in the folders around the scan.
struct LoadOptions {
  std::filesystem::path scan;
  std::filesystem::path image;
  std::filesystem::path rig;
  std::string boxes;        ///< Where the 2D boxes are, as for `--boxes`. Empty loads no boxes.
  std::string box_classes;  ///< The names of the boxes' class numbers, as for `--box-classes`.
  /// The number of floats for each point of a `.bin` scan, and the intensity that stands for 1. A
  /// value that you leave unset is taken from the rig file, or worked out from the scan.
  std::optional<int> point_width;
  std::optional<double> intensity_max;
  /// Is called with each warning, such as for a key or a file that is not used. The library never
  /// prints.
  std::function<void(std::string_view)> on_warning;
};

struct LoadedFrame {
  Frame frame;
  FrameDetections detections;
};

/// Loads a scan, with its moment and with the image, calibration and 2D boxes of every camera.
LoadedFrame LoadFrame(const LoadOptions& options);

/// Loads a rig file, or a calibration file of KITTI or of another tool.
Rig LoadRig(const std::filesystem::path& path);

/// The cameras of LoadRig(), as the views of a frame that has no images yet.
std::vector<View> LoadViews(const std::filesystem::path& path);

/// The calibration of LoadRig()'s camera. Throws an InputError if the rig has several.
Calibration LoadCalibration(const std::filesystem::path& path);

}  // namespace frustum
