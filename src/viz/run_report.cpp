#include "viz/run_report.hpp"

#include <algorithm>
#include <fstream>
#include <vector>

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/output_folder.hpp"

namespace frustum {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t kMaxRows = 200;
constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>frustum report</title>
<style>
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; }
td { padding: .2rem 2rem .2rem 0; border-bottom: 1px solid #8884; overflow-wrap: anywhere; }
td:first-child { white-space: nowrap; }
</style>
<h1>frustum report</h1>
)";

std::string Escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string Section(std::string_view title, const Rows& rows) {
  if (rows.empty()) return "";
  std::string html = fmt::format("<h2>{}</h2>\n<table>\n", title);
  for (std::size_t i = 0; i < std::min(rows.size(), kMaxRows); ++i) {
    html += "<tr>";
    for (const std::string& cell : rows[i]) html += fmt::format("<td>{}</td>", Escaped(cell));
    html += "</tr>\n";
  }
  html += "</table>\n";
  if (rows.size() > kMaxRows) {
    html += fmt::format("<p>summary.json lists {} more.</p>\n", rows.size() - kMaxRows);
  }
  return html;
}

}  // namespace

bool IsRunReport(const std::filesystem::path& path) {
  std::string head(kHead.size(), '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return head.find("<title>frustum report</title>") != std::string::npos;
}

std::string FormatRunReport(const RunSummary& summary) {
  const Rows run{
      {"Data", summary.data},
      {"2D boxes", summary.box_source},
      {"Model", summary.model},
      {"Device", summary.device},
      {"Scenes", fmt::format("{} written, {} skipped, {} without an image", summary.scenes,
                             summary.skipped_scenes.size(), summary.scenes_without_image)},
      {"Points",
       fmt::format("{}, of which {} are on objects", summary.points, summary.object_points)},
      {"Time", fmt::format("{:.2f} s", summary.seconds)}};
  Rows instances;
  for (std::size_t i = 0; i < summary.classes.size(); ++i) {
    instances.push_back({summary.classes[i], std::to_string(summary.instances[i])});
  }
  Rows others;
  for (const auto& [name, count] : summary.other_classes) {
    others.push_back({name, std::to_string(count)});
  }
  Rows scenes;
  for (const auto& [id, reason] : summary.skipped_scenes) scenes.push_back({id, reason});
  Rows boxes;
  for (const auto& [scene, detection, reason] : summary.skipped_boxes) {
    boxes.push_back({scene, detection.class_name, reason});
  }
  return std::string(kHead) + Section("Run", run) + Section("Instances", instances) +
         Section("Boxes of classes that the model lacks", others) +
         Section("Skipped scenes", scenes) + Section("Skipped boxes", boxes) + "</html>\n";
}

void WriteRunReport(const std::filesystem::path& out, const RunSummary& summary,
                    const Dataset& /*dataset*/, std::span<const std::string> /*ids*/,
                    Reporter& /*reporter*/) {
  WriteFile(OutputFolder(out).ReportPath(), FormatRunReport(summary));
}

}  // namespace frustum
