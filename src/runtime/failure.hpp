#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace frustum {

/// The activity of a step's forward pass, backward pass and update.
inline constexpr std::string_view kTraining = "training";

/// Something that went wrong in a run, and what the run was doing.
struct Failure {
  std::string cause;
  std::string activity;  ///< Empty before the first step.
  int step = 0;          ///< Counted from 1.
  std::string samples;   ///< Their ids, each ending in a newline.

  /// One line, with the first few samples.
  std::string Describe() const;
  /// Adds it to a file of JSON lines, if that can be written.
  void AppendTo(const std::filesystem::path& log) const;
};

}  // namespace frustum
