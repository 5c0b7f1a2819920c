#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace frustum {

/// The activity of a step's forward pass, backward pass and update.
inline constexpr std::string_view kTraining = "training";

/// The capture of a CUDA graph was broken. LibTorch then leaves its allocator and its generator of
/// random numbers as if the capture went on, so only a fresh process can train, without graphs.
/// Like a device's errors it is not an Error, since a supervisor is to hear of it.
class CaptureError : public std::runtime_error {
 public:
  /// How the message starts.
  static constexpr std::string_view kSign =
      "the step cannot be a CUDA graph, so it needs --no-graphs";

  explicit CaptureError(const std::string& reason)
      : std::runtime_error(std::string(kSign) + " (" + reason + ")") {}
};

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
