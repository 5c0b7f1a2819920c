#include "run/recordings_page.hpp"

#include <cctype>

#include <fmt/format.h>

#include "report/html.hpp"
#include "results/output_folder.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Plain text if the recording has no such page.
std::string LinkToPage(const fs::path& page, std::string_view text) {
  if (std::error_code ignored; !fs::exists(page, ignored)) return Escaped(text);
  std::string address;
  for (const unsigned char letter : page.parent_path().filename().string()) {
    address += letter < 128 && std::isalnum(letter) != 0 ? fmt::format("{:c}", letter)
                                                         : fmt::format("%{:02X}", letter);
  }
  return fmt::format(R"(<a href="{}/{}">{}</a>)", address, page.filename().string(), Escaped(text));
}

std::string RowOfRecording(const RecordingOutcome& one, const OutputFolder& results) {
  return fmt::format(
      "<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
      LinkToPage(results.ReportPath(), one.name), Grouped(one.frames),
      one.tracks ? Grouped(*one.tracks) : "not tracked",
      one.tracks ? LinkToPage(results.ReviewPath(), Grouped(one.doubtful_tracks)) : "",
      Grouped(one.warnings.size()), FormatDuration(one.seconds));
}

std::string WithoutFolders(std::string text, const fs::path& folder, const fs::path& out) {
  for (const fs::path& place : {fs::absolute(out), out, fs::absolute(folder), folder}) {
    const std::string start = place / "";
    if (start == "/" || start == "./") continue;
    for (std::size_t at = 0; (at = text.find(start, at)) != std::string::npos;)
      text.erase(at, start.size());
  }
  return text;
}

}  // namespace

std::string FormatRecordingsPage(std::span<const RecordingOutcome> outcomes, const fs::path& folder,
                                 const fs::path& out) {
  RecordingOutcome all{.tracks = 0};
  std::string rows;
  std::vector<Row> errors;
  std::string warnings;
  for (const RecordingOutcome& one : outcomes) {
    std::string said;
    for (const std::string& text : one.warnings)
      said += Paragraph(WithoutFolders(text, folder, out));
    warnings += Folded(one.name, said);
    if (one.error) {
      errors.push_back({one.name, WithoutFolders(one.error.value_or(""), folder, out)});
      continue;
    }
    rows += RowOfRecording(one, OutputFolder(out / one.name));
    all.frames += one.frames;
    all.tracks = all.tracks.value_or(0) + one.tracks.value_or(0);
    all.doubtful_tracks += one.doubtful_tracks;
    all.seconds += one.seconds;
  }
  std::string summary = Div("tiles", Tile(Grouped(outcomes.size() - errors.size()), "recordings") +
                                         Tile(Grouped(all.frames), "frames") +
                                         Tile(Grouped(all.tracks.value_or(0)), "tracks") +
                                         Tile(Grouped(all.doubtful_tracks), "doubtful tracks") +
                                         Tile(FormatDuration(all.seconds), "of work"));
  if (!errors.empty())
    summary += Callout(Counted(errors.size(), "recording") + " could not be labelled.");
  const std::string table = Div(
      "wide",
      "<table class=\"numbers\">\n<tr><th>Recording</th><th>Frames</th><th>Tracks</th><th>Doubtful "
      "tracks</th><th>Warnings</th><th>Time taken</th></tr>\n" +
          rows + "</table>");
  const std::string advice = Paragraph(
      "A track is doubtful if it is likelier than not to need a correction. A recording's name "
      "leads to its report, and its number of doubtful tracks to its review page.");
  return FormatPage("frustum recordings", {{"Summary", summary},
                                           {"Skipped", Table({"Recording", "Cause"}, errors)},
                                           {"Recordings", rows.empty() ? "" : table + advice},
                                           {"Warnings", warnings}});
}

}  // namespace frustum
