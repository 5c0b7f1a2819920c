#pragma once

#include <filesystem>

#include "core/reporter.hpp"
#include "train/training/tracks/labelled_track.hpp"

namespace frustum {

/// The tracks of the simulator's town drives from `first` to before `end`, as the bundled proposer,
/// `road` and the tracker make them. That takes seconds for each drive, so `folder` keeps a file
/// for each, and only the drives that it lacks are simulated.
std::vector<LabelledTrack> LoadSimulatedTracks(const std::filesystem::path& folder,
                                               std::size_t first, std::size_t end,
                                               Reporter& reporter);

}  // namespace frustum
