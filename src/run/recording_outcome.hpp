#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace frustum {

/// A kept track is doubtful if it is likelier than not to need a correction.
inline constexpr double kDoubtfulConfidence = 0.5;

/// What became of one recording of a folder: an entry of `recordings.json`.
struct RecordingOutcome {
  std::string name;
  std::optional<std::string> error{};  ///< Why it was skipped.
  std::size_t frames = 0;
  std::size_t skipped = 0;  ///< Frames and images that could not be read.
  std::size_t objects = 0;
  std::optional<std::size_t> tracks{};  ///< Unset if it was not tracked.
  std::size_t doubtful_tracks = 0;
  double seconds = 0;
  std::vector<std::string> warnings{};
};

std::string FormatRecordingOutcomes(std::span<const RecordingOutcome> outcomes);
std::vector<RecordingOutcome> ParseRecordingOutcomes(std::string_view text,
                                                     const std::filesystem::path& origin);

}  // namespace frustum
