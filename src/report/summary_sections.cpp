#include <algorithm>

#include <fmt/format.h>

#include "eval/drive_evaluation.hpp"
#include "report/report_sections.hpp"

namespace frustum {
namespace {

constexpr std::size_t kMaxRows = 200;
constexpr std::size_t kMaxOpenRows = 8;

std::string FormatTiles(const RunSummary& summary, const RunReview& review) {
  std::string tiles = Tile(Grouped(summary.scenes), "scenes") +
                      Tile(Grouped(summary.Kept()), "instances") +
                      Tile(FormatDuration(summary.seconds), "of inference");
  if (!review.objects.empty()) {
    ObjectScores all;
    for (const ObjectEvaluation& object : review.objects) all += object.scores;
    const auto tile = [&](double percent, std::string_view name) {
      return Tile(fmt::format("{:.1f}%", percent),
                  fmt::format("{}{}{}", name, review.on_true_boxes ? " on true 2D boxes" : "",
                              review.are_objects_sampled ? " (sample)" : ""));
    };
    if (review.has_points) tiles += tile(all.MaskIou(), "mask IoU");
    tiles += tile(all.BoxAccuracy(), "box accuracy");
  }
  if (const std::optional<double> quality = review.drive_scores.all.whole.PanopticQuality()) {
    tiles += Tile(fmt::format("{:.1f}%", *quality),
                  review.are_objects_sampled ? "panoptic quality (sample)" : "panoptic quality");
  }
  return Div("tiles", tiles);
}

std::string FormatFacts(const RunSummary& summary) {
  std::string scenes = fmt::format("{} written, {} skipped, {} without an image", summary.scenes,
                                   summary.skipped_scenes.size(), summary.scenes_without_image);
  if (summary.scenes_resumed > 0) {
    scenes += fmt::format("; {} were kept from an earlier run, and took none of this one's time",
                          summary.scenes_resumed);
  }
  const std::string ranks = summary.ranks > 1 ? fmt::format(", {} ranks", summary.ranks) : "";
  return Table({},
               {{"Data", summary.data},
                {"Objects from", summary.box_source},
                {"Model", summary.model},
                {"Device", summary.device + ranks},
                {"Path", summary.path},
                {"Scenes", scenes},
                {"Points", fmt::format("{}, of which {} are on objects", Grouped(summary.points),
                                       Grouped(summary.object_points))}},
               "facts");
}

// `rest` says where the rows are that do not fit.
std::string FormatList(std::string_view title, const Row& head, std::vector<Row> rows,
                       std::string_view rest) {
  const std::size_t count = rows.size();
  if (count == 0) return "";
  rows.resize(std::min(count, kMaxRows));
  std::string html = Table(head, rows);
  if (count > kMaxRows) html += Paragraph(fmt::format("{} {} more.", rest, count - kMaxRows));
  if (count > kMaxOpenRows) html = Folded("Show the list", html);
  return Div("card", fmt::format("<h3>{}<small>{}</small></h3>{}", title, Grouped(count), html));
}

std::string Switch(std::string_view id, std::string_view name, bool is_on) {
  return fmt::format(R"(<label><input type="checkbox" id="show-{}"{}> {}</label>)", id,
                     is_on ? " checked" : "", name);
}

}  // namespace

Section SummarySection(const RunSummary& summary, const RunReview& review) {
  std::vector<Row> classes;
  classes.reserve(summary.classes.size());
  for (std::size_t i = 0; i < summary.classes.size(); ++i) {
    classes.push_back({summary.classes[i], Grouped(summary.kept[i])});
  }
  std::string html = FormatTiles(summary, review);
  html += Div("columns close", Div("card", FormatFacts(summary)) +
                                   Div("card", Table({"Class", "Instances"}, classes, "numbers")));
  if (!summary.skipped_scenes.empty()) {
    html +=
        Callout(fmt::format("The run skipped {}, which no figure here counts: see \"Left out\".",
                            Counted(summary.skipped_scenes.size(), "scene")));
  }
  if (!review.faults.empty()) {
    html += Callout(
        fmt::format("The report could not read the labels or other files of {}: see \"Left out\".",
                    Counted(review.faults.size(), "scene")));
  }
  if (review.scenes > 0 && review.labelled_scenes == 0) {
    html += Paragraph("The scenes have no labels, so nothing is scored.");
  } else if (!review.boxes.empty() && review.classes.size() < summary.classes.size()) {
    html += Paragraph("A class with no instance is not scored.");
  }
  return {"Summary", html};
}

Section DriveSection(const RunReview& review) {
  if (review.drive_scores.scenes == 0) return {};
  std::vector<Row> rows = DriveScoreRows(review.drive_scores);
  const Row head = rows[0];
  rows.erase(rows.begin());
  const std::string text = fmt::format(
      "In percent, on {}. A label counts if it is within {} m and holds 10 points. "
      "An instance matches it if their points have an IoU above 0.5.",
      DescribeScenes(review, review.drive_scores.scenes, review.are_objects_sampled),
      kRangeBands.back());
  return {"Accuracy", Paragraph(text) + Div("card", Table(head, rows, "numbers"))};
}

Section LeftOutSection(const RunSummary& summary, const RunReview& review) {
  std::vector<Row> scenes;
  scenes.reserve(summary.skipped_scenes.size());
  for (const auto& [id, reason] : summary.skipped_scenes) scenes.push_back({id, reason});
  std::vector<Row> faults;
  faults.reserve(review.faults.size());
  for (const auto& [id, reason] : review.faults) faults.push_back({id, reason});
  std::vector<Row> boxes;
  boxes.reserve(summary.skipped_boxes.size());
  for (const auto& [scene, detection, reason, camera] : summary.skipped_boxes) {
    const Box2d& box = detection.box;
    boxes.push_back(
        {camera.empty() ? scene : fmt::format("{}, {}", scene, camera),
         detection.line > 0 ? fmt::to_string(detection.line) : "–", detection.class_name,
         fmt::format("{:.0f}, {:.0f} to {:.0f}, {:.0f}", box.left, box.top, box.right, box.bottom),
         reason});
  }
  std::vector<Row> others;
  others.reserve(summary.other_classes.size());
  for (const auto& [name, count] : summary.other_classes) others.push_back({name, Grouped(count)});
  constexpr std::string_view kRest = "summary.json lists";
  return {
      "Left out",
      Div("stack", FormatList("Skipped scenes", {"Scene", "Reason"}, scenes, kRest) +
                       FormatList("Files that the report could not read", {"Scene", "Reason"},
                                  faults, "There are") +
                       FormatList("Skipped boxes", {"Scene", "Line", "Class", "Pixels", "Reason"},
                                  boxes, kRest) +
                       FormatList("Boxes of classes that were left out", {"Class", "Boxes"}, others,
                                  kRest))};
}

Section SceneSection(const RunReview& review) {
  if (review.scene_cards.empty()) return {};
  std::string text;
  if (review.scene_cards.size() + review.faults.size() < review.scenes) {
    text = fmt::format("{} of the {} scenes are pictured: an evenly spread sample{}. ",
                       review.scene_cards.size(), Grouped(review.scenes),
                       review.object_cards.empty() ? "" : ", and those of the worst objects");
  }
  text += review.has_points ? "An instance has one colour for its points and its boxes. "
                            : "The run wrote no point labels, so only the boxes have colours. ";
  if (review.labelled_scenes > 0) text += "Labels are white and dashed. ";
  text += "A weak instance has no point: it scores too low, is in doubt, or is a duplicate. ";
  std::string switches = Switch("2d", "2D boxes", true) + Switch("3d", "3D boxes", true) +
                         Switch("names", "Class and score", true);
  if (review.labelled_scenes > 0) switches += Switch("truth", "Labels", true);
  switches += Switch("weak", "Weak instances", false);
  std::string cards;
  for (const auto& [index, card] : review.scene_cards) cards += card;
  return {"Scenes", Paragraph(text + "Point at a box for its size and range.") +
                        Div("switches", switches + Switch("large", "Large pictures", false)) +
                        Div("stack", cards)};
}

std::string DescribeScenes(const RunReview& review, std::size_t scored, bool is_sample) {
  const std::string labelled = Counted(review.labelled_scenes, "labelled scene");
  if (is_sample) {
    return fmt::format("an evenly spread sample of {} of the run's {}", Grouped(scored), labelled);
  }
  if (scored == review.labelled_scenes) return "the run's " + labelled;
  return fmt::format("{} of the run's {}", Grouped(scored), labelled);
}

}  // namespace frustum
