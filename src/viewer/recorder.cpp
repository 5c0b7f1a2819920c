#include "viewer/recorder.hpp"

#include <random>
#include <utility>

#include <rerun/archetypes/clear.hpp>
#include <rerun/archetypes/text_document.hpp>
#include <rerun/archetypes/text_log.hpp>
#include <rerun/archetypes/view_coordinates.hpp>
#include <rerun/sdk_info.hpp>

#include "io/bundled_models.hpp"
#include "viewer/rerun_values.hpp"

namespace frustum::viewer {
namespace {

namespace fs = std::filesystem;
namespace archetypes = rerun::archetypes;

constexpr std::string_view kTimeline = "scene";
constexpr std::string_view kClock = "time";
// A stream keeps an index of all that it has sent, to write at its end. Rerun reads streams that
// follow each other as one recording, so a new one now and then keeps that memory bounded.
constexpr std::int64_t kScenesPerStream = 500;

std::string NewRecordingId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

fs::path LayoutPath(Layout layout) {
  constexpr std::array kNames{"scene.rbl", "drive.rbl", "cloud.rbl"};
  return BundledData() / "viewer" / kNames.at(static_cast<std::size_t>(layout));
}

}  // namespace

std::string RerunVersion() { return rerun::version_string(); }

Recorder::Recorder(const RecordingOptions& options, Reporter& echo)
    : echo_(&echo),
      application_id_(PlainText(options.application_id)),
      recording_id_(options.recording_id.empty() ? NewRecordingId() : options.recording_id),
      relay_(options.out) {
  StartStream();
  Require(stream_->try_log_static("world", archetypes::ViewCoordinates::FLU));
}

Recorder::~Recorder() = default;

void Recorder::StartStream() {
  stream_.reset();
  stream_ = std::make_unique<rerun::RecordingStream>(application_id_, recording_id_);
  if (!stream_->is_enabled()) throw Error("the environment variable RERUN turns recording off");
  Require(stream_->save(relay_.Entrance()));
  stream_->set_time_sequence(kTimeline, 0);
}

void Recorder::UseLayout(Layout layout) {
  if (std::exchange(has_layout_, true)) return;
  const fs::path path = LayoutPath(layout);
  if (stream_->try_log_file_from_path(path).is_err()) {
    Warn(fmt::format("cannot read the layout {}: install frustum again", path.string()));
  }
}

void Recorder::StartScene(std::string_view id, std::optional<double> seconds) {
  if (scenes_ > 0 && scenes_ % kScenesPerStream == 0) StartStream();
  stream_->set_time_sequence(kTimeline, scenes_);
  seconds ? stream_->set_time_duration_secs(kClock, *seconds) : stream_->disable_timeline(kClock);
  if (scenes_++ > 0) {
    Log(*stream_, "world/lidar", archetypes::Clear::RECURSIVE);
    Log(*stream_, "image", archetypes::Clear::RECURSIVE);
  }
  description_.clear();
  Describe(fmt::format("Scene {}", id));
}

void Recorder::Describe(std::string_view line) {
  description_ += PlainText(line) + '\n';
  Log(*stream_, "status",
      archetypes::TextDocument(description_)
          .with_media_type(rerun::components::MediaType::plain_text()));
}

void Recorder::Flush() {
  Require(stream_->flush_blocking());
  relay_.Check();
}

void Recorder::ShowFailure(std::string_view reason) noexcept {
  try {
    UseLayout(Layout::kCloud);
    Describe(fmt::format("Failed: {}", reason));
    AddToLog(reason, "ERROR");
    Flush();
  } catch (const std::exception&) {
    return;  // The caller still has the reason to report.
  }
}

void Recorder::Finish() {
  Flush();
  stream_.reset();
  relay_.Commit();
}

void Recorder::AddToLog(std::string_view message, const char* level) {
  Log(*stream_, "log",
      archetypes::TextLog(PlainText(message)).with_level(rerun::components::TextLogLevel(level)));
}

void Recorder::Note(std::string_view message) {
  AddToLog(message, "INFO");
  echo_->Note(message);
}

void Recorder::Warn(std::string_view message) {
  AddToLog(message, "WARN");
  echo_->Warn(message);
}

void Recorder::Progress(std::string_view task, std::size_t done, std::size_t total,
                        std::string_view detail) {
  echo_->Progress(task, done, total, detail);
}

}  // namespace frustum::viewer
