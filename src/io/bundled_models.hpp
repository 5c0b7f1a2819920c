#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/installed_files.hpp"

namespace frustum {

inline constexpr std::string_view kKittiModel = "kitti";
inline constexpr std::string_view kRoadModel = "road";
/// The proposer.
inline constexpr std::string_view kScanModel = "scan";
/// The track refiner.
inline constexpr std::string_view kTrackModel = "track";

/// The file of a model that is installed with frustum.
std::filesystem::path BundledModel(std::string_view name);

/// A run's best model; or its latest, if it was stopped before it had a best.
std::filesystem::path ModelOfRun(const std::filesystem::path& folder);

/// The folder within a model's run that holds the run of the proposer that was tuned with it.
inline std::filesystem::path ProposerOfRun(const std::filesystem::path& folder) {
  return folder / "proposer";
}

/// The file that a user means: the file of that path, the best model in a run's folder, or else the
/// bundled model of that name. A data folder that is called `kitti` is thus not in the way.
std::filesystem::path FindModel(const std::filesystem::path& file_run_or_name);

/// Whether FindModel() takes this for the name of a bundled model.
bool NamesBundledModel(const std::filesystem::path& file_run_or_name);

/// What a user must know of a model file's terms. Empty unless it is a bundled one that has any.
std::string ModelTerms(const std::filesystem::path& file);

}  // namespace frustum
