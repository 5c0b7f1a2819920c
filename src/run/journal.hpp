#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "results/output_folder.hpp"
#include "results/scene_outcome.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// The record, in an output folder, of the scenes that are finished and of what each was made from.
/// Each rank appends to a file of its own.
class Journal {
 public:
  /// `settings` stands for all that a result depends on beside its scene and its 2D boxes. If it is
  /// empty, nothing is recorded.
  Journal(std::filesystem::path out, const FrameSource& source, const Detector& detector,
          std::string settings);

  /// SceneOutcome's field. It must be taken before the scene is read. May throw an InputError.
  std::string MadeFrom(const std::string& id) const;

  /// The recorded outcomes whose inputs and settings are as they were, and whose files can be kept.
  std::vector<SceneOutcome> ReadFinished(std::span<const std::string> ids,
                                         std::span<const std::string> classes) const;
  /// Replaces all that is recorded.
  void Reset(std::span<const SceneOutcome> finished) const;
  void Append(int rank, const SceneOutcome& outcome) const;

 private:
  std::filesystem::path PathOf(int rank) const;
  std::vector<std::filesystem::path> Paths() const;

  std::filesystem::path out_;
  const FrameSource& source_;
  const Detector& detector_;
  std::string settings_;
};

}  // namespace frustum
