#include "eval/drive_tracks.hpp"

#include <algorithm>
#include <ranges>

#include "core/classes.hpp"

namespace frustum {
namespace {

// An object with no track is a track by itself, numbered downwards by `lone_id`.
TrackedObjects TrackedObjectsOf(std::span<const ObjectMatch> matches,
                                const std::optional<std::string>& class_name, int& lone_id) {
  TrackedObjects objects;
  std::vector<const ObjectMatch*> labelled;
  std::map<std::size_t, std::size_t> columns;  // By instance.
  for (const ObjectMatch& match : matches) {
    if (class_name && !SameClass(match.class_name, *class_name)) continue;
    if (match.label != 0) {
      objects.truths.push_back(match.label_track.value_or(--lone_id));
      labelled.push_back(&match);
    }
    if (match.instance != 0 && columns.emplace(match.instance, columns.size()).second) {
      objects.found.push_back(match.track.value_or(--lone_id));
    }
  }
  for (std::size_t row = 0; row < labelled.size(); ++row) {
    for (const auto& [instance, iou] : labelled[row]->overlaps) {
      if (columns.contains(instance)) objects.overlaps.push_back({row, columns[instance], iou});
    }
  }
  return objects;
}

}  // namespace

NamedTrackScores ScoreDriveTracks(std::span<const Sequence> sequences,
                                  const MatchesByFrame& matches, const DriveScores& scores) {
  const auto has_track = [](const ObjectMatch& match) { return match.label_track.has_value(); };
  if (std::ranges::none_of(matches | std::views::values | std::views::join, has_track)) return {};
  const auto score = [&](const std::optional<std::string>& class_name) {
    TrackScores sum;
    for (const Sequence& sequence : sequences) {
      int lone_id = 0;
      std::vector<TrackedObjects> frames;
      frames.reserve(sequence.frames.size());
      for (const TimedFrame& frame : sequence.frames) {
        frames.push_back(TrackedObjectsOf(matches.at(frame.id), class_name, lone_id));
      }
      sum.AddSequence(frames);
    }
    return sum;
  };
  NamedTrackScores named;
  for (const auto& [name, of_class] : scores.classes) named.emplace_back(name, score(name));
  named.emplace_back("all", score(std::nullopt));
  return named;
}

}  // namespace frustum
