#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "core/reporter.hpp"

// Tracks another detector's 3D boxes, which are KITTI's lines in a camera's frame. No scan is read.

namespace frustum {

struct KittiTrackOptions {
  /// A file in KITTI's tracking form, or a folder of them; or a folder with a file of KITTI's
  /// object results for each frame, perhaps in a folder for each sequence.
  std::filesystem::path boxes;
  std::filesystem::path out;  ///< It gets `data/SEQUENCE.txt`.
  /// Each of these two is a file, or a folder with `SEQUENCE.txt`.
  std::optional<std::filesystem::path> calibration;
  std::optional<std::filesystem::path> poses;  ///< `world_from_camera`, for each frame from 0.
  std::optional<std::filesystem::path> split;
  double rate = 10;  ///< Frames a second.
  /// In the detector's own units. Scores outside 0..1 are taken to be logits.
  std::optional<double> min_score;
  std::optional<double> min_track_score;

  void Check() const;
};

struct KittiTrackSummary {
  std::size_t sequences = 0;
  std::size_t tracks = 0;
  std::size_t boxes = 0;
  std::size_t filled = 0;
  std::size_t spared = 0;  ///< As in ExportFolder.
};

KittiTrackSummary TrackKittiBoxes(const KittiTrackOptions& options, Reporter& reporter);

}  // namespace frustum
