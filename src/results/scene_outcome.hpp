#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frustum/object.hpp"
#include "results/run_summary.hpp"

namespace frustum {

/// What became of one scene: enough to count it in a summary without running it again.
struct SceneOutcome {
  std::string id;
  /// A checksum of the scene's inputs, the model and the settings. Empty if they have no stamps.
  std::string made_from;
  std::string files;                 ///< See ResultFiles::Stamp().
  std::optional<std::string> fault;  ///< Why it was skipped.
  bool has_image = false;
  bool has_returns = true;
  std::size_t points = 0;
  std::size_t frustum_points = 0;
  std::size_t object_points = 0;
  std::vector<std::size_t> instances;       ///< For each of the model's classes.
  std::vector<std::size_t> kept;            ///< Likewise.
  std::vector<std::string> missing_images;  ///< The cameras that have none.
  std::vector<std::string> broken_images;   ///< The error of each image that was left out.
  std::vector<std::string> other_classes;
  std::vector<SkippedBox> empty_boxes;
  std::size_t filled = 0;  ///< The boxes that tracking has filled in.

  /// Sets the counts of objects and of their points. `classes` has the class of each.
  void Count(const FrameObjects& found, std::span<const std::string> classes);
  void AddTo(RunSummary& summary) const;
  /// A line of JSON, with its newline.
  std::string Format() const;
};

/// The outcomes of such lines. A line that is cut short, or of another version, is left out.
std::vector<SceneOutcome> ParseOutcomes(std::string_view lines);

}  // namespace frustum
