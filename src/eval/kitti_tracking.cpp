#include "eval/kitti_tracking.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "frustum/error.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "sources/box_sequences.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

struct TrackedClass {
  std::string_view name;
  std::string_view neighbour;  // A result on a label of this class is neither right nor wrong.
};

constexpr std::array kTrackedClasses{TrackedClass{"Car", "Van"},
                                     TrackedClass{"Pedestrian", "Person_sitting"}};

using Lines = std::vector<const KittiLabel*>;

std::vector<WeightedPair> Overlaps(const Lines& truths, const Lines& found, double least) {
  std::vector<WeightedPair> overlaps;
  for (std::size_t row = 0; row < truths.size(); ++row) {
    for (std::size_t column = 0; column < found.size(); ++column) {
      const double iou = Iou2d(truths[row]->detection.box, found[column]->detection.box);
      if (iou > least) overlaps.push_back({row, column, iou});
    }
  }
  return overlaps;
}

// A result that matches no label is let off if it is small, or mostly where nothing is labelled.
bool IsLetOff(const Box2d& box, std::span<const KittiLabel> labels) {
  constexpr double kLeastTrackedHeight = 25;
  return box.Height() <= kLeastTrackedHeight ||
         std::ranges::any_of(labels, [&](const KittiLabel& label) {
           return SameClass(label.detection.class_name, kDontCare) &&
                  2 * Intersection(box, label.detection.box).Area() > box.Area();
         });
}

TrackedObjects CountedObjects(std::span<const KittiLabel> labels,
                              std::span<const KittiLabel> results, const TrackedClass& wanted) {
  const auto select = [](std::span<const KittiLabel> lines, std::string_view name,
                         std::string_view other) {
    Lines chosen;
    for (const KittiLabel& line : lines) {
      const std::string& own = line.detection.class_name;
      if (line.detection.track && (SameClass(own, name) || SameClass(own, other)))
        chosen.push_back(&line);
    }
    return chosen;
  };
  const auto is_ignored = [&](const KittiLabel* label) {
    return !SameClass(label->detection.class_name, wanted.name) || label->occlusion > 2 ||
           label->truncation >= 0.5;
  };
  Lines truths = select(labels, wanted.name, wanted.neighbour);
  const Lines all = select(results, wanted.name, wanted.name);
  Lines matches(all.size());
  for (const WeightedPair& pair : BestPairs(Overlaps(truths, all, 0.5 - 1e-12)))
    matches[pair.column] = truths[pair.row];
  Lines found;
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (matches[k] != nullptr ? !is_ignored(matches[k]) : !IsLetOff(all[k]->detection.box, labels))
      found.push_back(all[k]);
  }
  std::erase_if(truths, is_ignored);
  TrackedObjects counted{.overlaps = Overlaps(truths, found, 0)};
  for (const KittiLabel* line : truths) counted.truths.push_back(line->detection.track.value_or(0));
  for (const KittiLabel* line : found) counted.found.push_back(line->detection.track.value_or(0));
  return counted;
}

// Returns whether any line has a track.
bool CheckTracks(const BoxSequence& sequence) {
  bool has_any = false;
  for (const auto& [frame, lines] : sequence.frames) {
    std::set<std::pair<int, std::string>> seen;
    for (const KittiLabel& line : lines) {
      if (!line.detection.track ||
          seen.emplace(*line.detection.track, line.detection.class_name).second)
        continue;
      throw InputError(
          sequence.origin, line.detection.line,
          fmt::format("frame {} has the track {} twice", frame, *line.detection.track));
    }
    has_any = has_any || !seen.empty();
  }
  return has_any;
}

fs::path FolderIn(const fs::path& path, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (fs::is_directory(path / name)) return path / name;
  }
  return path;
}

}  // namespace

NamedTrackScores EvaluateKittiTracks(const fs::path& labels, const fs::path& results,
                                     const std::optional<fs::path>& split) {
  std::vector<BoxSequence> all_found = ReadBoxSequences(FolderIn(results, {"data"}), split);
  if (std::ranges::count_if(all_found, CheckTracks) == 0) {
    throw InputError(results, "has no line with a track id: run frustum track first");
  }
  NamedTrackScores scores;
  for (const TrackedClass& wanted : kTrackedClasses)
    scores.emplace_back(wanted.name, TrackScores());
  for (BoxSequence& truth :
       ReadBoxSequences(FolderIn(labels, {"label_02", "training/label_02"}), split)) {
    CheckTracks(truth);
    const auto found = std::ranges::find(all_found, truth.name, &BoxSequence::name);
    if (found == all_found.end()) {
      throw InputError(
          results,
          fmt::format("has no result for the sequence {}: name those to score with --split",
                      truth.name));
    }
    for (const auto& [frame, lines] : found->frames) truth.frames.try_emplace(frame);
    for (std::size_t k = 0; k < kTrackedClasses.size(); ++k) {
      std::vector<TrackedObjects> frames;
      frames.reserve(truth.frames.size());
      for (const auto& [frame, lines] : truth.frames) {
        frames.push_back(CountedObjects(lines, found->frames[frame], kTrackedClasses.at(k)));
      }
      scores[k].second.AddSequence(frames);
    }
  }
  return scores;
}

std::string FormatKittiTracksJson(const NamedTrackScores& scores) {
  OrderedJson json;
  for (const auto& [name, of_class] : scores) {
    json[name] = {{"objects", of_class.Objects()}};
    json[name].update(TrackScoresJson(of_class));
  }
  return FormatJson(json, 2) + '\n';
}

}  // namespace frustum
