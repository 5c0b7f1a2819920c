#include "train/training/tuning/comparison.hpp"

#include <fmt/format.h>

#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "eval/drive_scores.hpp"
#include "label/labeller.hpp"
#include "train/runtime/heartbeat.hpp"

namespace frustum {
namespace {

using HeldFrame = std::pair<const LabelledFrames*, std::string>;

PanopticScores ScoreHeldOut(std::span<const HeldFrame> held, const OwnData& data,
                            SegmenterOptions options) {
  constexpr std::size_t kMostFrames = 300;
  options.device = "cpu";
  options.find = Find::kLidar;
  Reporter silent;
  const Labeller labeller(options, silent);
  const std::vector<std::size_t> places = SpreadEvenly(held.size(), kMostFrames);
  const auto match = [&](std::size_t k) {
    const auto& [labelled, id] = held[places[k]];
    const LabelledFrame done =
        labeller.Label(labelled->frames->ReadFrame(id, ImageNeed::kNothing), {});
    const bool is_kitti = labelled->frames->Facts().is_kitti;
    return MatchObjects(
        done.frame, labelled->ReadLabels(done.frame), done.found,
        {.classes = data.Classes(), .is_in_view = is_kitti, .are_labels_in_view = is_kitti});
  };
  PanopticScores scores;
  OrderedMap(places.size(), match, [&](const std::vector<ObjectMatch>& matches) {
    for (const ObjectMatch& one : matches) scores.Add(one);
    Heartbeat::Beat();
  });
  return scores;
}

std::string FormatScoreRow(std::string_view name, const PanopticScores& scores) {
  return fmt::format("{:8}{:8.1f}{:8.1f}{:8.1f}{:8}\n", name, scores.PanopticQuality().value_or(0),
                     scores.Ready().value_or(0), scores.Recall().value_or(0), scores.false_objects);
}

}  // namespace

std::string CompareOnHeldOut(const OwnData& data, SegmenterOptions before, SegmenterOptions after,
                             Reporter& reporter) {
  std::vector<HeldFrame> held;
  bool has_results = false;
  for (const ChosenScans& folder : data.Folders()) {
    for (const SceneRecord& scene : folder.scenes) {
      if (!scene.for_validation) continue;
      held.emplace_back(&folder.labelled, scene.id);
      has_results = has_results || folder.labelled.results;
    }
  }
  if (held.empty()) return {};
  const PanopticScores was = ScoreHeldOut(held, data, std::move(before));
  const PanopticScores is = ScoreHeldOut(held, data, std::move(after));
  if (is.PanopticQuality() < was.PanopticQuality())
    reporter.Warn(
        "the tuned models do worse on the held-out frames than those that they started from");
  return fmt::format(
      "From the scans alone, on {} objects in frames that were not trained "
      "on{}:\n{:8}{:>8}{:>8}{:>8}{:>8}\n{}{}",
      was.objects, has_results ? ", with the run's confident tracks for labels" : "", "", "PQ",
      "Ready", "Recall", "False", FormatScoreRow("Before", was), FormatScoreRow("After", is));
}

}  // namespace frustum
