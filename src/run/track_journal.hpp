#pragma once

#include <map>
#include <string>

#include "results/output_folder.hpp"
#include "results/scene_outcome.hpp"

namespace frustum::tracking {

/// The record of the frames that tracking has written, and of what they were made from.
class TrackJournal {
 public:
  /// `made_from` stands for all that the tracks depend on.
  TrackJournal(OutputFolder output, std::string made_from);

  /// Keeps the frames that were made from the same, unless `redo` is set, and removes all other
  /// results. Without `redo`, it throws before any change if a person has edited one of those.
  void ClearStale(const FrameSource& source, std::span<const std::string> classes, bool redo,
                  Reporter& reporter);
  /// Null for a frame that is to be written.
  const SceneOutcome* Finished(const std::string& id) const;
  /// Notes a frame whose files are written.
  void Append(SceneOutcome outcome) const;

 private:
  OutputFolder output_;
  std::string made_from_;
  std::map<std::string, SceneOutcome> recorded_;
};

}  // namespace frustum::tracking
