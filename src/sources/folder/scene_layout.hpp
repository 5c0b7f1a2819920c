#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sources/source_options.hpp"

namespace frustum {

/// The usual names of a recording's folder of scans.
inline const std::initializer_list<const char*> kScanFolders{
    "velodyne", "velodyne_reduced", "velodyne_points/data", "lidar",
    "scans",    "pointclouds",      "point_clouds",         "clouds"};

/// Where the files of one set of scenes are: a KITTI-style set, a drive or a plain folder.
struct Recording {
  enum class Calibrated : std::uint8_t {
    kNot,
    kByScene,  ///< `calibration` is a folder, with a KITTI file for each scene or sequence.
    kByKittiFile,
    kByRig,
    kNoCamera,  ///< A drive of scans alone, which needs no calibration.
  };

  std::string sequence;  ///< What its scenes' ids start with. Empty unless it is one of several.
  std::filesystem::path root;
  /// Any of these may be missing. The first two may be `root` itself.
  std::filesystem::path scans;
  std::filesystem::path images;
  std::filesystem::path labels;
  std::vector<std::filesystem::path> image_choices;  ///< Where it is unclear which are the images.
  Calibrated calibrated = Calibrated::kNot;
  std::filesystem::path calibration;
  std::optional<int> camera;
};

struct SceneLayout {
  std::filesystem::path root;
  std::vector<Recording> recordings;
};

/// Finds the scenes in `folder`, in its only subfolder that has what is needed, or in the drives or
/// sequences below it. Where only labels are needed, it may be a folder of label files.
SceneLayout FindLayout(const std::filesystem::path& folder, const SourceOptions& options,
                       Needs needs);

/// Finds the set of scenes that one scan belongs to.
Recording FindRecordingOf(const std::filesystem::path& scan, const SourceOptions& options,
                          Needs needs);

}  // namespace frustum
