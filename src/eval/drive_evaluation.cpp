#include "eval/drive_evaluation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/ordered_map.hpp"
#include "eval/drive_tracks.hpp"
#include "frustum/error.hpp"
#include "results/output_folder.hpp"

namespace frustum {
namespace {

FrameObjects ReadFound(const OutputFolder& output, const Frame& frame) {
  if (!output.HasBoxes(frame.id))
    return {.point_instances = std::vector<std::uint16_t>(frame.cloud.points.size())};
  if (!output.HasPoints(frame.id)) {
    throw InputError(output.PointsPath(frame.id),
                     "no such file, and a drive is scored by its points: run frustum infer "
                     "without --no-points");
  }
  return output.Read(frame, 0);
}

// The first frame that has a kept object tells.
bool HasTracks(const OutputFolder& output, const FrameSource& source,
               std::span<const std::string> ids) {
  for (const std::string& id : ids) {
    if (!output.HasBoxes(id)) continue;
    for (const FrameObject& object : output.ReadObjects(source.ReadBlankFrame(id), 0).objects) {
      if (object.status == ObjectStatus::kKept) return object.track.has_value();
    }
  }
  return false;
}

}  // namespace

DriveEvaluation EvaluateDrive(const FrameSource& source, const EvaluationOptions& options,
                              bool keeps_matches, Reporter& reporter) {
  options.Check();
  const OutputFolder output(options.results);
  const std::vector<std::string> ids = ChooseScoredScenes(source, options);
  const auto has_result = [&](const std::string& id) { return output.HasBoxes(id); };
  DriveEvaluation evaluation{
      .scenes_without_result = CountMissingResults(ids, has_result, options.results, options),
      .box_source = output.ReadBoxSource().value_or("not known")};
  const MatchOptions matching{options.classes.value_or(std::vector<std::string>()),
                              options.near_clip, options.is_in_view, source.Facts().is_kitti};

  const bool are_results_tracked = HasTracks(output, source, ids);
  MatchesByFrame by_frame;
  OrderedMap(
      "Scoring points", reporter, ids.size(),
      [&](std::size_t i) {
        const Frame frame = source.ReadFrame(ids[i], ImageNeed::kNothing);
        const FrameObjects found = ReadFound(output, frame);
        return MatchObjects(frame, source.ReadLidarLabels(frame.id), found, matching);
      },
      [&](const std::vector<ObjectMatch>& matches) {
        if (are_results_tracked) by_frame[ids[evaluation.scores.scenes]] = matches;
        evaluation.scores.AddFrame(matches);
        if (keeps_matches) std::ranges::copy(matches, std::back_inserter(evaluation.matches));
      });
  if (evaluation.scores.all.whole.objects == 0) {
    reporter.Warn(
        fmt::format("no labelled object is within {} m{} and holds 10 points: are the "
                    "labels in the LiDAR frame, and in metres{}?",
                    kRangeBands.back(), options.is_in_view ? ", is in a camera's view" : "",
                    options.classes ? ", and does --classes spell their classes" : ""));
  }
  if (are_results_tracked) {
    evaluation.tracks =
        ScoreDriveTracks(OrderInTime(source, ids, reporter), by_frame, evaluation.scores);
    if (evaluation.tracks.empty())
      reporter.Note("The labels have no tracks, so the results' are not scored");
  }
  return evaluation;
}

}  // namespace frustum
