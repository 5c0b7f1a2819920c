#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "core/ranks.hpp"
#include "core/reporter.hpp"
#include "label/assembly.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"

namespace frustum {

struct RunOptions {
  std::filesystem::path out;
  AssemblyOptions assembly;
  std::vector<std::string> classes;  ///< Which of the segmenter's to look for; empty for all.
  bool write_points = true;
  /// Scenes are joined into one call of the segmenter until their frustums hold this many points.
  std::size_t batch_points = std::size_t{1} << 15;
  /// Stands for the segmenter. Scenes that an earlier run finished with the same stamp, inputs and
  /// options are not done again. With none, all are.
  std::string model_stamp;
  bool redo = false;  ///< Does them again all the same.
  /// The ranks take turns at the scenes. They must all see the same folders.
  const Ranks* ranks = &Ranks::Alone();
  /// Called on the first rank once other runs are kept out, before any scene is read.
  std::function<void()> on_start;
  /// Called on the first rank before the folder's results change.
  std::function<void()> on_change;
  Exports exports;
  /// Called on the first rank at the end, while other runs are still kept out of the folder.
  std::function<void(RunSummary&)> on_finish;
  /// Whether the results are to be tracked, and so go to the folder's place for untracked ones.
  /// Otherwise a tracked folder gets its untracked results back.
  bool is_for_tracking = false;

  /// Where the results go.
  OutputFolder Results() const {
    return is_for_tracking ? OutputFolder(out).Untracked() : OutputFolder(out);
  }
};

/// Finds the instances of the scenes and writes their files, holding only a few scenes at a time. A
/// scene that cannot be read is skipped, unless all are; a file that cannot be written, or the
/// removal of any, ends the run. Refuses a folder that is in use, or that holds results for other
/// scenes. Earlier results that cannot be kept are removed before any is written. The summary is
/// the first rank's.
RunSummary RunDirectory(const FrameReader& source, std::span<const std::string> ids,
                        const Detector& detector, const Segmenter& segmenter,
                        const RunOptions& options, Reporter& reporter);

}  // namespace frustum
