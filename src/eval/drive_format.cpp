#include <algorithm>

#include <fmt/format.h>

#include "eval/drive_evaluation.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

double BandStart(std::size_t band) { return band == 0 ? 0 : kRangeBands.at(band - 1); }

std::vector<std::string> ScoreRow(std::string name, const PanopticScores& scores) {
  const auto cell = [](std::optional<double> figure) {
    return figure ? fmt::format("{:.1f}", *figure) : "-";
  };
  return {std::move(name),
          fmt::to_string(scores.objects),
          cell(scores.Recall()),
          cell(scores.MaskIou()),
          cell(scores.BoxIou()),
          cell(scores.Backwards()),
          fmt::to_string(scores.false_objects),
          cell(scores.PanopticQuality()),
          cell(scores.Ready())};
}

OrderedJson ScoresJson(const PanopticScores& scores) {
  const auto figure = [](std::optional<double> value) {
    return value ? OrderedJson(*value) : OrderedJson();
  };
  return {{"objects", scores.objects},
          {"recall", figure(scores.Recall())},
          {"mask_iou", figure(scores.MaskIou())},
          {"box_iou", figure(scores.BoxIou())},
          {"backwards", figure(scores.Backwards())},
          {"false", scores.false_objects},
          {"pq", figure(scores.PanopticQuality())},
          {"ready", figure(scores.Ready())}};
}

OrderedJson RangedJson(const RangedScores& scores) {
  OrderedJson json = ScoresJson(scores.whole);
  for (std::size_t band = 0; band < kRangeBands.size(); ++band) {
    OrderedJson entry{{"from", BandStart(band)}, {"to", kRangeBands.at(band)}};
    entry.update(ScoresJson(scores.bands.at(band)));
    json["ranges"].push_back(std::move(entry));
  }
  return json;
}

}  // namespace

std::vector<std::vector<std::string>> DriveScoreRows(const DriveScores& scores) {
  std::vector<std::vector<std::string>> rows{
      {"Class", "Objects", "Recall", "Mask IoU", "Box IoU", "Backwards", "False", "PQ", "Ready"}};
  for (const auto& [name, of_class] : scores.classes)
    rows.push_back(ScoreRow(name, of_class.whole));
  rows.push_back(ScoreRow("all", scores.all.whole));
  for (std::size_t band = 0; band < kRangeBands.size(); ++band) {
    rows.push_back(ScoreRow(fmt::format("all, {} to {} m", BandStart(band), kRangeBands.at(band)),
                            scores.all.bands.at(band)));
  }
  return rows;
}

std::string FormatDriveTable(const DriveEvaluation& evaluation) {
  std::string text = fmt::format("Scenes: {}", evaluation.scores.scenes);
  if (evaluation.scenes_without_result > 0) {
    text += fmt::format(", of which {} have no result", evaluation.scenes_without_result);
  }
  return fmt::format("{}\nObjects from: {}\n\n{}", text, evaluation.box_source,
                     FormatPanopticTables(evaluation));
}

std::string FormatPanopticTables(const DriveEvaluation& evaluation) {
  std::string text;
  for (std::vector<std::string>& row : DriveScoreRows(evaluation.scores)) {
    // A class's name is a user's text, which must not steer the terminal.
    std::ranges::replace_if(row[0], [](unsigned char c) { return c < ' ' || c == 127; }, '?');
    text += fmt::format("{:<17}", row[0]);
    for (const std::string& cell : std::span(row).subspan(1)) text += fmt::format("{:>10}", cell);
    text += '\n';
  }
  return evaluation.tracks.empty() ? text : text + '\n' + FormatTrackTable(evaluation.tracks);
}

std::string FormatDriveJson(const DriveEvaluation& evaluation) {
  const DriveScores& scores = evaluation.scores;
  OrderedJson json = OrderedJson::object();
  for (const auto& [name, of_class] : scores.classes) {
    // Classes compare without case, so this still finds a class that is called `all`.
    json[name == "all" ? "All" : name] = RangedJson(of_class);
  }
  json["all"] = RangedJson(scores.all);
  for (const auto& [name, tracks] : evaluation.tracks) {
    const bool is_class = &name != &evaluation.tracks.back().first;
    json[is_class && name == "all" ? "All" : name].update(TrackScoresJson(tracks));
  }
  return FormatJson(json, 2) + '\n';
}

std::string FormatMatchLines(std::span<const ObjectMatch> matches) {
  const auto place = [](std::size_t k) { return k == 0 ? OrderedJson() : OrderedJson(k); };
  std::string text;
  for (const ObjectMatch& match : matches) {
    text += FormatJson({{"scene", match.scene},
                        {"label", place(match.label)},
                        {"instance", place(match.instance)},
                        {"class", match.class_name},
                        {"size", {match.size.x(), match.size.y(), match.size.z()}},
                        {"range", match.range},
                        {"mask_iou", 100 * match.mask_iou},
                        {"box_iou", 100 * match.box_iou},
                        {"right", match.is_right}}) +
            '\n';
  }
  return text;
}

}  // namespace frustum
