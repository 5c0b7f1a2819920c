#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frustum/segmenter.hpp"

namespace frustum {

/// Each member stands for the flag of `frustum infer` that has its name.
struct RecordingOptions {
  std::filesystem::path data;  ///< A drive, a ROS bag, a folder of those, a data set or a scan.
  std::filesystem::path out;
  std::string boxes{};  ///< Where the 2D boxes are. If it is empty, a detector finds them.
  std::optional<std::string> detector{};
  std::optional<std::filesystem::path> split{};
  SegmenterOptions segmenter{};  ///< Its `on_warning` hears all warnings of the run.
  std::optional<bool> track{};   ///< Unset tracks a recording whose frames are continuous.
  bool report = true;
  bool redo = false;
  std::function<void(std::string_view)> on_note{};
  std::optional<std::string> track_refiner{};
};

struct RecordingSummary {
  std::size_t frames = 0;             ///< Those that have results.
  std::size_t objects = 0;            ///< The kept ones, summed over the frames.
  std::optional<std::size_t> tracks;  ///< Unset if the recording was not tracked.
  /// The reason for each frame that could not be read, or in a folder of recordings for each of
  /// those that could not be labelled.
  std::vector<std::string> skipped;
};

/// Does what `frustum infer` does: labels a whole recording, tracks it, and writes the results into
/// a folder. A second call goes on where the first stopped.
RecordingSummary LabelRecording(const RecordingOptions& options);

}  // namespace frustum
