#pragma once

#include "eval/drive_scores.hpp"
#include "eval/evaluation.hpp"
#include "eval/track_scores.hpp"

namespace frustum {

struct DriveEvaluation {
  DriveScores scores;
  std::size_t scenes_without_result = 0;
  std::string box_source;  ///< Where the 2D boxes came from, in words.
  std::vector<ObjectMatch> matches;
  NamedTrackScores tracks;  ///< Empty unless both labels and results have tracks.
};

/// Scores an output folder against a drive's labels. As in Evaluate(), any file that cannot be read
/// is an error. It keeps the matches only if asked to.
DriveEvaluation EvaluateDrive(const FrameSource& source, const EvaluationOptions& options,
                              bool keeps_matches, Reporter& reporter);

/// A heading, and a row for each class, for all classes and for each band of range.
std::vector<std::vector<std::string>> DriveScoreRows(const DriveScores& scores);

/// Those rows for a terminal, and then the scores of the tracks.
std::string FormatPanopticTables(const DriveEvaluation& evaluation);
/// The same under a heading.
std::string FormatDriveTable(const DriveEvaluation& evaluation);
/// The figures as JSON, by class and under `all`. Those that could not be measured are null.
std::string FormatDriveJson(const DriveEvaluation& evaluation);
/// A line of JSON for each labelled object that counts, and for each false one.
std::string FormatMatchLines(std::span<const ObjectMatch> matches);

}  // namespace frustum
