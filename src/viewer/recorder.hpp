#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/reporter.hpp"
#include "viewer/relay.hpp"

namespace rerun {
class RecordingStream;
}

namespace frustum::viewer {

/// The version of Rerun's SDK, which the viewer must share.
std::string RerunVersion();

struct RecordingOptions {
  std::filesystem::path out;  ///< An `.rrd` file. Empty stands for the standard output.
  std::string application_id = "frustum";
  std::string recording_id;  ///< Empty stands for a new one.
};

/// The files of data/viewer.
enum class Layout : std::uint8_t { kScene, kDrive, kCloud };

/// A Rerun recording with a step on its timeline for each scene. What is reported to it appears
/// in its log, and is passed on to `echo`.
class Recorder : public Reporter {
 public:
  Recorder(const RecordingOptions& options, Reporter& echo);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override;

  const rerun::RecordingStream& Stream() const { return *stream_; }

  /// Only the first call counts.
  void UseLayout(Layout layout);
  /// Moves on along the timeline, where nothing of the last scene is left. A drive's frames also
  /// have `seconds` since its start, on a second timeline.
  void StartScene(std::string_view id, std::optional<double> seconds = std::nullopt);
  /// Adds a line to the text beside the scene.
  void Describe(std::string_view line);
  /// Returns when all has been written, so a slow reader holds the program back, not its memory.
  void Flush();
  /// Shows why the recording ends here, if it can still be written to.
  void ShowFailure(std::string_view reason) noexcept;
  /// Completes it. Without this call no file appears.
  void Finish();

  void Note(std::string_view message) override;
  void Warn(std::string_view message) override;
  void Progress(std::string_view task, std::size_t done, std::size_t total,
                std::string_view detail) override;

 private:
  void StartStream();
  void AddToLog(std::string_view message, const char* level);

  Reporter* echo_;
  std::string application_id_;
  std::string recording_id_;
  Relay relay_;
  std::unique_ptr<rerun::RecordingStream> stream_;
  bool has_layout_ = false;
  std::int64_t scenes_ = 0;
  std::string description_;
};

}  // namespace frustum::viewer
