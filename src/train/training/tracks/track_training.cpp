#include "train/training/tracks/track_training.hpp"

#include <algorithm>
#include <array>

#include "train/training/preset_family.hpp"
#include "train/training/tracks/track_set.hpp"
#include "train/training/tracks/track_task.hpp"
#include "train/training/training_run.hpp"

namespace frustum {
namespace {

constexpr auto kTrackPresets = std::to_array<Preset>({
#include "training/track_presets.inc"
});
constexpr PresetFamily kTrackFamily{kTrackPresets, /*version=*/1};
// The drives below this number are for validation, and training never sees them.
constexpr int kFirstTrainingDrive = 1000;

Settings Bind(TrackConfig& config) {
  Settings settings{{"data.drives", &config.drives}, {"data.val_drives", &config.val_drives}};
  std::ranges::copy(config.train.Bind(), std::back_inserter(settings));
  return settings;
}

TrackConfig ParseTrackConfig(std::string_view text, const std::string& origin,
                             std::span<const std::string> assignments) {
  TrackConfig config;
  kTrackFamily.Apply(text, origin, assignments, Bind(config));
  config.train.Check();
  RequireInRange("train.batch", config.train.batch, 1, 4096);
  RequireInRange("data.drives", config.drives, 1, 100'000);
  RequireInRange("data.val_drives", config.val_drives, 0, kFirstTrainingDrive);
  return config;
}

}  // namespace

TrackConfig LoadTrackConfig(const std::string& preset_or_file,
                            std::span<const std::string> assignments) {
  return ParseTrackConfig(kTrackFamily.TextOf(preset_or_file), preset_or_file, assignments);
}

TrainSummary TrainTrackRefiner(TrackTrainingOptions options, Reporter& reporter) {
  TrainingRun run(options.out, options.control, reporter);
  TrackConfig& config = options.config;
  const Checkpoint* checkpoint = run.Resumed();
  if (checkpoint != nullptr && options.control.config_changes) {
    config = ParseTrackConfig(checkpoint->identity.config, checkpoint->origin,
                              *options.control.config_changes);
  }
  const std::string config_text = FormatToml(kTrackFamily.version, Bind(config));
  if (checkpoint != nullptr) checkpoint->CheckConfig(config_text, run.Once());
  TrackModel model(options.device, config.train.seed);
  if (options.init && checkpoint == nullptr) model.Load(*options.init);

  const std::vector<LabelledTrack> val =
      LoadSimulatedTracks(options.drives, 0, config.val_drives, run.Once());
  const std::vector<LabelledTrack> train = LoadSimulatedTracks(
      options.drives, kFirstTrainingDrive, kFirstTrainingDrive + config.drives, run.Once());
  if (train.empty()) throw Error("the simulated drives have no track: raise data.drives");
  run.Once().Note(
      fmt::format("{} tracks to train on, {} of them false, and {} to validate on", train.size(),
                  std::ranges::count(train, false, &LabelledTrack::IsObject), val.size()));

  SetTorchThreads(options.threads);
  TrackTask task(model, train, val, config.train,
                 {options.control.ranks->Global(), run.FirstStep(), options.threads});
  return run.Train(
      task, config.train,
      {DescribeTrackNet(), config_text, fmt::format("{} {}", train.size(), val.size())});
}

}  // namespace frustum
