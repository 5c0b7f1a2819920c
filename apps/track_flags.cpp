#include "track_flags.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace frustum {

void DataFlags::Declare(CLI::App& app) {
  app_ = &app;
  app.add_option("--data", data_,
                 "The scenes of the results, if they have moved since frustum infer ran")
      ->type_name("FOLDER");
  AddSourceFlags(app, reading_);
}

DataOverrides DataFlags::Overrides() const {
  const bool has_reading = std::ranges::any_of(app_->get_options(), [](const CLI::Option* flag) {
    return flag->get_group() == "READING SCENES" && flag->count() > 0;
  });
  return {data_, has_reading ? std::optional(reading_) : std::nullopt};
}

void NoteTracking(const TrackingSummary& tracking, Reporter& reporter) {
  if (tracking.scenes_resumed > 0) {
    reporter.Note(fmt::format("Keeping {} tracked scenes, which an earlier run wrote",
                              tracking.scenes_resumed));
  }
  reporter.Note(fmt::format("{} tracks, with {} boxes filled in where the detector missed them",
                            tracking.tracks, tracking.filled));
  if (!tracking.has_poses)
    reporter.Note("There are no poses, so velocities are relative to the vehicle");
}

}  // namespace frustum
