#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "eval/track_scores.hpp"

namespace frustum {

/// Scores tracks as KITTI's tracking benchmark does, by the 2D boxes of cars and pedestrians.
/// `labels` and `results` are folders of `SEQUENCE.txt`, or hold those as `label_02` and `data`.
/// Each labelled sequence, or each of the split, needs a result.
NamedTrackScores EvaluateKittiTracks(const std::filesystem::path& labels,
                                     const std::filesystem::path& results,
                                     const std::optional<std::filesystem::path>& split);

std::string FormatKittiTracksJson(const NamedTrackScores& scores);

}  // namespace frustum
