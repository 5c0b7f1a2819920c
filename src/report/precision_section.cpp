#include <algorithm>

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include "core/classes.hpp"
#include "report/chart.hpp"
#include "report/report_sections.hpp"

namespace frustum {
namespace {

constexpr std::array kLevels{"Easy", "Moderate", "Hard", "Unfiltered"};

struct Measured {
  Metric metric = Metric::kVolume;
  std::string name;
  PrecisionCurves levels;
};

std::vector<Measured> Measure(const RunReview& review, const std::string& name) {
  const auto any_label = [&](bool with_3d_box) {
    return std::ranges::any_of(review.boxes, [&](const SceneBoxes& scene) {
      return std::ranges::any_of(scene.truths, [&](const KittiLabel& truth) {
        return (truth.box || !with_3d_box) && SameClass(truth.detection.class_name, name);
      });
    });
  };
  std::vector<Measured> all;
  if (any_label(true)) all = {{Metric::kVolume, "3D"}, {Metric::kBirdsEye, "Bird's-eye"}};
  // True 2D boxes match themselves.
  if (!review.on_true_boxes && any_label(false)) all.push_back({Metric::kImage, "2D"});
  tbb::parallel_for(std::size_t{0}, all.size(), [&](std::size_t i) {
    all[i].levels = MeasurePrecision(review.boxes, name, all[i].metric);
  });
  return all;
}

std::string FormatCurves(const Measured& measured) {
  Chart chart{
      .title = measured.name + " precision, %", .x_name = "recall, %", .x_end = 100, .y_end = 100};
  for (std::size_t level = 0; level < kLevels.size(); ++level) {
    std::vector<ChartPoint>& points = chart.series.emplace_back(ChartSeries{kLevels[level]}).points;
    for (const auto& [recall, precision] : measured.levels[level].points) {
      points.push_back({points.empty() ? 0 : points.back().x, precision});
      points.push_back({recall, precision});
    }
  }
  return FormatChart(chart);
}

std::string FormatClass(const RunReview& review, const std::string& name) {
  const std::vector<Measured> all = Measure(review, name);
  if (all.empty()) return "";
  std::vector<Row> rows;
  std::string charts;
  for (const Measured& measured : all) {
    Row& row = rows.emplace_back(Row{measured.name});
    for (const PrecisionCurve& curve : measured.levels) {
      row.push_back(curve.valid_objects == 0 ? "–" : fmt::format("{:.2f}", curve.ap.r40));
    }
    if (measured.metric != Metric::kImage || all.size() == 1) charts += FormatCurves(measured);
  }
  Row& counts = rows.emplace_back(Row{"Objects"});
  bool are_few = false;
  for (const PrecisionCurve& curve : all[0].levels) {
    counts.push_back(Grouped(curve.valid_objects));
    are_few = are_few || (curve.valid_objects > 0 && curve.valid_objects <= kRecallSteps);
  }
  Row head{"AP"};
  head.insert(head.end(), kLevels.begin(), kLevels.end());
  std::string table = Table(head, rows, "numbers");
  if (are_few) {
    table += Paragraph(fmt::format(
        "With {} or fewer objects even a perfect result has an AP under 100. The curves show the "
        "true recall.",
        kRecallSteps));
  }
  return Div("card",
             fmt::format("<h3>{}<small>overlap above {}{}</small></h3>", Escaped(name),
                         MinOverlap(name), review.on_true_boxes ? ", on true 2D boxes" : "") +
                 Div("columns", "<div>" + table + "</div>" + charts));
}

}  // namespace

Section PrecisionSection(const RunReview& review) {
  std::string cards;
  for (const std::string& name : review.classes) cards += FormatClass(review, name);
  if (cards.empty()) return {};
  std::string html = Paragraph(fmt::format(
      "KITTI's AP at 40 recall points, on {}. Unfiltered counts objects of any height, occlusion "
      "and truncation.",
      DescribeScenes(review, review.boxes.size(), review.is_ap_sampled)));
  if (review.is_ap_sampled) html += Paragraph("frustum eval scores every scene.");
  if (review.on_true_boxes) {
    html += Callout(
        "The 2D boxes are the labels' own, so no detector's errors count. This AP rates only "
        "the 3D boxes, and is not comparable with a detector's.");
  }
  return {review.on_true_boxes ? "AP on true 2D boxes" : "Average precision",
          html + Div("stack", cards)};
}

}  // namespace frustum
