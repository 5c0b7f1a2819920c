#include "report/training_page.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "report/html.hpp"
#include "report/shown_paths.hpp"

namespace frustum {
namespace {

constexpr std::string_view kTrainingTitle = "frustum training";
constexpr std::string_view kValidation = "val/";
// With more classes than this, they are in the table only.
constexpr std::size_t kMostClassCurves = 7;

// A validation metric is `val/FIGURE`, or `val/CLASS/FIGURE`.
struct ValidationCurve {
  std::string class_name;
  std::string figure;
  const MetricCurve* curve = nullptr;
};

std::vector<ValidationCurve> FindValidation(const MetricCurves& curves) {
  std::vector<ValidationCurve> found;
  for (const MetricCurve& curve : curves.All()) {
    if (!curve.Name().starts_with(kValidation)) continue;
    const std::string name = curve.Name().substr(kValidation.size());
    const std::size_t slash = name.rfind('/');
    const bool is_of_all = slash == std::string::npos;
    found.push_back(
        {is_of_all ? "" : name.substr(0, slash), name.substr(is_of_all ? 0 : slash + 1), &curve});
  }
  return found;
}

Chart StepChart(const std::string& title, const TrainingStatus& status) {
  return {.title = title, .x_name = "step", .x_end = static_cast<double>(status.step)};
}

Section SummarySection(const MetricCurves& curves, const TrainingStatus& status,
                       const std::filesystem::path& folder) {
  std::string tiles = Tile(Grouped(status.step), "of " + Counted(status.steps, "step"));
  if (const MetricCurve* loss = curves.Find("loss")) {
    tiles += Tile(fmt::format("{:.4g}", loss->Latest()), "latest loss");
  }
  if (const MetricCurve* seconds = curves.Find("seconds")) {
    tiles += Tile(FormatDuration(seconds->Latest()), "of training");
  }
  std::vector<Row> facts{{"Run", LastName(folder)}, {"State", status.state}};
  if (status.best_step > 0) {
    tiles += Tile(Grouped(status.best_step), "the best model's step");
    facts.push_back({"Best model", status.best});
  }
  return {"Summary", Div("tiles", tiles) + Div("card", Table({}, facts, "facts"))};
}

Section TrainingSection(const MetricCurves& curves, const TrainingStatus& status) {
  std::string first;
  std::string terms;
  for (const MetricCurve& curve : curves.All()) {
    const std::string& name = curve.Name();
    if (name.starts_with(kValidation) || name == "seconds") continue;
    Chart chart = StepChart(name, status);
    chart.series = {{fmt::format("latest {:.4g}", curve.Latest()), curve.Points()}};
    chart.may_be_log = name.starts_with("loss");
    (name.starts_with("loss/") ? terms : first) += Div("card", FormatChart(chart));
  }
  if (first.empty()) return {};
  return {"Training", Paragraph("In a long run a point is the mean of several logged values, and "
                                "the band is their range.") +
                          Div("grid fine", first + terms)};
}

// The latest figures, with a row for each class.
std::string FormatClassTable(const std::vector<ValidationCurve>& all) {
  Row head{"Latest"};
  std::vector<Row> rows;
  for (const auto& [class_name, figure, curve] : all) {
    if (class_name.empty()) continue;
    const std::size_t column = std::find(head.begin() + 1, head.end(), figure) - head.begin();
    if (column == head.size()) head.push_back(figure);
    auto row = std::ranges::find(rows, class_name, [](const Row& cells) { return cells[0]; });
    if (row == rows.end()) row = rows.insert(row, Row{class_name});
    row->resize(head.size());
    (*row)[column] = fmt::format("{:.1f}", curve->Latest());
  }
  return Div("card", Table(head, rows, "numbers"));
}

Section ValidationSection(const MetricCurves& curves, const TrainingStatus& status) {
  const std::vector<ValidationCurve> all = FindValidation(curves);
  std::string charts;
  for (const ValidationCurve& overall : all) {
    if (!overall.class_name.empty()) continue;
    Chart chart = StepChart(overall.figure, status);
    if (status.best_step > 0) chart.marked = status.best_step;
    for (const auto& [class_name, figure, curve] : all) {
      if (figure != overall.figure) continue;
      chart.series.insert(
          class_name.empty() ? chart.series.begin() : chart.series.end(),
          {fmt::format("{} {:.1f}", class_name.empty() ? "all" : class_name, curve->Latest()),
           curve->Points()});
    }
    // A single class's curve is that of all.
    if (chart.series.size() == 2 || chart.series.size() > 1 + kMostClassCurves)
      chart.series.resize(1);
    charts += Div("card", FormatChart(chart));
  }
  if (charts.empty()) return {};
  return {"Validation", Paragraph("In percent, with the latest values in the keys. The dashed line "
                                  "is the best model's step.") +
                            Div("grid fine", charts) + FormatClassTable(all)};
}

}  // namespace

void TrainingPage::Write(const TrainingStatus& status) {
  try {
    if (!MayWritePage(path_, kTrainingTitle)) {
      throw Error(path_.string() + " is not a training run's page, so it is kept");
    }
    curves_.Update();
    const std::string config =
        status.config.empty() ? "" : Div("card", "<pre>" + Escaped(status.config) + "</pre>");
    WriteFile(path_,
              FormatPage(kTrainingTitle, {SummarySection(curves_, status, path_.parent_path()),
                                          ValidationSection(curves_, status),
                                          TrainingSection(curves_, status),
                                          {"Config", config}}));
    has_warned_ = false;
  } catch (const std::exception& error) {
    if (!has_warned_) reporter_.Warn(fmt::format("{}. The curves are not drawn", error.what()));
    has_warned_ = true;
  }
}

}  // namespace frustum
