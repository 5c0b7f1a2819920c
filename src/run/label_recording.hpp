#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/ranks.hpp"
#include "label/labelling.hpp"
#include "run/track_results.hpp"

namespace frustum {

struct RunOptions {
  /// Throws an OptionError for what is wrong whatever the data is.
  void Check() const;

  std::filesystem::path data;  ///< Whatever OpenFrames() opens, or a ROS bag.
  std::filesystem::path out;
  std::vector<std::filesystem::path>
      bag_parts{};  ///< If `data` is only the first of a bag's files.
  std::optional<std::filesystem::path> split;
  SourceOptions reading;
  LabellingOptions labelling;
  /// Unset tracks the sequences that are continuous, but not under KITTI's protocol.
  std::optional<bool> track;
  std::optional<double> min_track_score;  ///< As in TrackOptions.
  bool trusts_rig = false;                ///< Uses the calibration and the poses as they are.
  bool write_points = true;
  /// As Exports::Parse() takes them. Empty stands for json, or for none under KITTI's protocol.
  std::vector<std::string> exports;
  bool report = true;
  bool redo = false;  ///< Also does again what an earlier run finished.
  const Ranks* ranks = &Ranks::Alone();
  /// The cores that the run has for itself. If it is set, so are LibTorch's threads.
  std::optional<int> threads;
  std::optional<std::string> track_refiner{};  ///< As TrackOptions::refiner.
};

/// Labels a recording, tracks it, and writes its results, summary and report. It goes on where an
/// earlier run stopped. Only the first rank gets the whole summary.
RunSummary LabelRecording(const RunOptions& options, Reporter& reporter);

}  // namespace frustum
