#include <fmt/format.h>

#include "eval/evaluation.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

std::string FormatApRow(std::string_view metric, const AveragePrecision& ap) {
  return fmt::format("  {:<11}{:9.2f}{:9.2f}{:9.2f}  {:9.2f}{:9.2f}{:9.2f}\n", metric, ap.r11[0],
                     ap.r11[1], ap.r11[2], ap.r40[0], ap.r40[1], ap.r40[2]);
}

std::string FormatApTable(const ClassEvaluation& scores) {
  const KittiScores& kitti = scores.kitti;
  if (kitti.valid_objects.back() == 0) return fmt::format("\n{}: no valid objects\n", scores.name);
  std::string text =
      fmt::format("\n{}: {} easy, {} moderate and {} hard valid objects; overlap above {}\n",
                  scores.name, kitti.valid_objects[0], kitti.valid_objects[1],
                  kitti.valid_objects[2], MinOverlap(scores.name));
  text += fmt::format("  {:<11}{:>9}{:>9}{:>9}  {:>9}{:>9}{:>9}\n", "AP", "R11 easy", "moderate",
                      "hard", "R40 easy", "moderate", "hard");
  text += FormatApRow("2D", kitti.image) + FormatApRow("bird's-eye", kitti.birds_eye) +
          FormatApRow("3D", kitti.volume);
  if (kitti.orientation) text += FormatApRow("AOS", *kitti.orientation);
  return text;
}

std::string FormatObjectTable(const Evaluation& evaluation) {
  constexpr std::string_view kRow = "{:<13}{:>9}{:>16}{:>10}{:>14}\n";
  const auto percent = [](bool is_known, double value) {
    return is_known ? fmt::format("{:.2f}", value) : "-";
  };
  std::string rows;
  for (const auto& [name, kitti, objects] : evaluation.classes) {
    if (objects.Count() == 0) continue;
    rows += fmt::format(kRow, name, objects.Count(),
                        percent(evaluation.has_point_labels, objects.PointAccuracy()),
                        percent(evaluation.has_point_labels, objects.MaskIou()),
                        percent(true, objects.BoxAccuracy()));
  }
  if (rows.empty()) return "";
  return '\n' +
         fmt::format(kRow, "Class", "Objects", "Point accuracy", "Mask IoU", "Box accuracy") + rows;
}

OrderedJson ToJson(const AveragePrecision& ap) { return {{"r11", ap.r11}, {"r40", ap.r40}}; }

OrderedJson ToJson(const LevelAp& ap) { return {{"r11", ap.r11}, {"r40", ap.r40}}; }

OrderedJson ToJson(const UnfilteredScores& scores) {
  return {{"2d", ToJson(scores.image)},
          {"bev", ToJson(scores.birds_eye)},
          {"3d", ToJson(scores.volume)},
          {"aos", scores.orientation ? ToJson(*scores.orientation) : OrderedJson()},
          {"valid_objects", scores.valid_objects}};
}

OrderedJson NumberIf(bool is_known, double value) {
  return is_known ? OrderedJson(value) : OrderedJson();
}

}  // namespace

std::string FormatEvaluationTable(const Evaluation& evaluation) {
  std::string text = fmt::format("Scenes scored: {}", evaluation.scenes);
  if (evaluation.scenes_without_result > 0) {
    text += fmt::format(", of which {} have no result and count as empty",
                        evaluation.scenes_without_result);
  }
  text += fmt::format("\n2D boxes from: {}\n", evaluation.box_source);
  for (const ClassEvaluation& scores : evaluation.classes) text += FormatApTable(scores);
  return text + FormatObjectTable(evaluation);
}

std::string FormatUnfilteredTable(const Evaluation& evaluation) {
  const auto row = [](std::string_view metric, const LevelAp& ap) {
    return fmt::format("  {:<11}{:9.2f}{:9.2f}\n", metric, ap.r11, ap.r40);
  };
  std::string text;
  for (const ClassEvaluation& scores : evaluation.classes) {
    const UnfilteredScores& all = scores.kitti.unfiltered;
    if (all.valid_objects == 0) continue;
    text += fmt::format("\n{}, unfiltered: {} objects of any height, occlusion and truncation\n",
                        scores.name, all.valid_objects);
    text += fmt::format("  {:<11}{:>9}{:>9}\n", "AP", "R11", "R40");
    text += row("2D", all.image) + row("bird's-eye", all.birds_eye) + row("3D", all.volume);
    if (all.orientation) text += row("AOS", *all.orientation);
  }
  return text;
}

std::string FormatEvaluationJson(const Evaluation& evaluation) {
  OrderedJson json = OrderedJson::object();
  for (const auto& [name, kitti, objects] : evaluation.classes) {
    const bool has_boxes = objects.Count() > 0;
    const bool has_points = has_boxes && evaluation.has_point_labels;
    json[name] = {{"2d", ToJson(kitti.image)},
                  {"bev", ToJson(kitti.birds_eye)},
                  {"3d", ToJson(kitti.volume)},
                  {"aos", kitti.orientation ? ToJson(*kitti.orientation) : OrderedJson()},
                  {"valid_objects", kitti.valid_objects},
                  {"objects", objects.Count()},
                  {"point_accuracy", NumberIf(has_points, objects.PointAccuracy())},
                  {"mask_iou", NumberIf(has_points, objects.MaskIou())},
                  {"box_accuracy", NumberIf(has_boxes, objects.BoxAccuracy())},
                  {"unfiltered", ToJson(kitti.unfiltered)}};
  }
  return FormatJson(json, 2) + '\n';
}

std::string FormatObjectLines(const Evaluation& evaluation) {
  const bool has_points = evaluation.has_point_labels;
  std::string text;
  for (const ObjectEvaluation& object : evaluation.objects) {
    const KittiBox& box = object.true_box;
    const ObjectScores& scores = object.scores;
    const OrderedJson line{{"scene", object.scene},
                           {"label", object.label},
                           {"class", evaluation.classes[object.class_index].name},
                           {"size", {box.length, box.width, box.height}},
                           {"depth", box.bottom_center.z()},
                           {"point_accuracy", NumberIf(has_points, scores.PointAccuracy())},
                           {"mask_iou", NumberIf(has_points, scores.MaskIou())},
                           {"box_iou", scores.BoxIou()},
                           {"box_accuracy", scores.BoxAccuracy()}};
    text += FormatJson(line) + '\n';
  }
  return text;
}

}  // namespace frustum
