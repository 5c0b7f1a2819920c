#pragma once

#include <memory>
#include <optional>

#include "results/output_folder.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// A recording with its own labels, or with a run's results in their place.
struct LabelledFrames {
  /// Whether a folder holds results, and is not the recording that they were made from.
  static bool AreResults(const std::filesystem::path& path);
  /// `options` are for a recording. A run has its own.
  static LabelledFrames Open(const std::filesystem::path& path, const SourceOptions& options,
                             Reporter& reporter);

  const std::filesystem::path& Root() const {
    return results ? results->Root() : frames->Facts().root;
  }
  bool HasLabels(const std::string& id) const;
  /// Of a run's objects, the confident ones are labels. Those that a camera refuted, and the
  /// faintest, are left out, and so are background. The others have the class kDontCare.
  std::vector<FrameObject> ReadLabels(const Frame& frame) const;

  std::shared_ptr<const FrameSource> frames;
  std::optional<OutputFolder> results{};
};

}  // namespace frustum
