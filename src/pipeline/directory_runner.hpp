#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "core/reporter.hpp"
#include "io/run_summary.hpp"

namespace frustum {

struct RunOptions {
  std::filesystem::path out;
  double min_score = 0.25;           ///< What a 2D box must score to claim points.
  std::vector<std::string> classes;  ///< Which of the segmenter's to look for; empty for all.
  bool write_points = true;
  /// Scenes are joined into one call of the segmenter until their frustums hold this many points.
  std::size_t batch_points = std::size_t{1} << 15;
  /// 3D boxes of one class that overlap by more than this are duplicates. 1 finds none.
  double nms_iou = 1;

  void Check() const;
};

/// Finds the instances of the scenes and writes their files, with reading, the networks and writing
/// overlapped, in memory that does not grow with the number of scenes. A scene that cannot be read
/// is skipped, unless all are; a file that cannot be written ends the run. Refuses a folder that
/// holds results for other scenes.
RunSummary RunDirectory(const SceneSource& source, std::span<const std::string> ids,
                        const Detector& detector, const Segmenter& segmenter,
                        const RunOptions& options, Reporter& reporter);

}  // namespace frustum
