#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/cloud/scan_file.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// The frame of the 3D boxes in KITTI's lines. The format has the camera's.
enum class LabelFrame : bool { kCamera, kLidar };

/// How to read a folder of scenes, where it does not say so itself.
struct SourceOptions {
  /// Folders: see Anchored(). Empty stands for the usual names.
  std::string scan_dir;
  std::string image_dir;
  std::string calib_dir;
  std::string label_dir;

  ScanFormat scan_format;  ///< What is unset is taken from the rig file.
  bool level = true;       ///< Whether to level a tilted camera: see LevelFromCamera().
  double camera_height = kKittiCameraHeight;  ///< The same.

  /// The one calibration of all scenes, instead of the data set's own: a rig file or KITTI's.
  std::filesystem::path rig;
  std::optional<int> camera;    ///< Which of a KITTI calibration's cameras.
  std::filesystem::path image;  ///< The image of a scan that is given as a file.
  std::filesystem::path pairs;  ///< A file with a scan and its image on each line.
  /// Pairs each scan with the image whose name is the nearest time, within these seconds.
  std::optional<double> max_time_gap;
  std::vector<std::string> class_map;  ///< `FROM=TO` renames a class of the labels and 2D boxes.

  std::optional<LabelFrame> label_frame;
  std::optional<Protocol> protocol;  ///< Unset for KITTI's in its layouts, and else whole objects.
  /// False opens no image. Its size is then known only where the calibration states it.
  bool opens_images = true;

  /// Whether a `label_dir` that holds no labels for the frames is no error.
  bool may_lack_labels = false;

  void Check() const;
  /// The options with an absolute path for each folder that is in the working folder and not in
  /// `data`. That is one whose name starts with `./`, one that starts with `../` and is there, and
  /// labels that only the working folder has.
  SourceOptions Anchored(const std::filesystem::path& data) const;
  /// Applies `level` and `camera_height`.
  void Adjust(Calibration& calibration) const;
};

/// What a job cannot do without.
enum class Needs : std::uint8_t { kScans, kLabels, kScansAndLabels };

}  // namespace frustum
