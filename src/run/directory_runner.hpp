#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "core/ranks.hpp"
#include "io/folder_lock.hpp"
#include "label/labeller.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// What the labelling of a folder's frames works with.
struct FrameWork {
  /// Where the results go.
  OutputFolder Results() const {
    return is_for_tracking ? OutputFolder(out).Untracked() : OutputFolder(out);
  }

  const FrameSource& source;
  const Detector& detector;
  const Labeller& labeller;
  std::filesystem::path out;
  bool write_points = true;
  Exports exports{};
  /// Frames are joined into one call of the segmenter until their frustums hold this many points.
  std::size_t batch_points = std::size_t{1} << 15;
  bool redo = false;  ///< Also does the frames that an earlier run finished from the same input.
  /// Whether the results go to the folder's place for untracked ones. Otherwise a tracked folder
  /// gets its untracked results back.
  bool is_for_tracking = false;
  /// The ranks take turns at the frames. They must all see the same folders.
  const Ranks* ranks = &Ranks::Alone();
  const FolderLock* lock = nullptr;  ///< That of `out`, which only the first rank holds.
};

/// Labels the frames and writes their files, holding only a few frames at a time. A frame that
/// cannot be read is skipped, unless all are; a file that cannot be written, or the removal of any,
/// ends the run. Earlier results that cannot be kept are removed before any is written, but the run
/// stops before it changes anything if a person has edited one of those. The summary is the first
/// rank's.
RunSummary RunDirectory(const FrameWork& work, std::span<const std::string> ids,
                        Reporter& reporter);

}  // namespace frustum
