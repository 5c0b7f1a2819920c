#pragma once

#include <map>
#include <string>

#include "eval/drive_scores.hpp"
#include "eval/track_scores.hpp"
#include "sources/sequences.hpp"

namespace frustum {

using MatchesByFrame = std::map<std::string, std::vector<ObjectMatch>>;

/// The track figures of a drive, for each class and then for `all`. They are taken on the objects
/// that panoptic quality counts, by the IoU of their points. Empty if no label has a track.
NamedTrackScores ScoreDriveTracks(std::span<const Sequence> sequences,
                                  const MatchesByFrame& matches, const DriveScores& scores);

}  // namespace frustum
