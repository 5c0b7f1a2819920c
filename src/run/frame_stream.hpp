#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "io/folder_lock.hpp"
#include "run/directory_runner.hpp"
#include "run/journal.hpp"

namespace frustum {

/// What a directory's run works with.
struct FrameWork {
  const FrameReader& source;
  const Detector& detector;
  const Segmenter& segmenter;
  const RunOptions& options;
  const Journal& journal;
  const std::optional<FolderLock>& lock;  ///< Only the first rank has it.
};

/// Takes frames from their files to their results, with reading, the networks and writing
/// overlapped. `finish` hears of each frame in order, once its files are written. The stages' times
/// are added to `times`.
void StreamFrames(const FrameWork& work, std::span<const std::string> ids, RunSummary& times,
                  const std::function<void(const SceneOutcome&)>& finish);

}  // namespace frustum
