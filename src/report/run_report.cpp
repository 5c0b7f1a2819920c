#include "report/run_report.hpp"

#include "report/shown_paths.hpp"
#include "report/track_section.hpp"
#include "results/result_files.hpp"

namespace frustum {
namespace {

constexpr std::string_view kReportTitle = "frustum report";

}  // namespace

std::string FormatRunReport(const RunSummary& summary, const RunReview& review,
                            const Section& tracks) {
  return FormatPage(kReportTitle,
                    {SummarySection(summary, review), DriveSection(review), tracks,
                     PrecisionSection(review), AccuracySection(review), WorstSection(review),
                     LeftOutSection(summary, review), SceneSection(review)});
}

void DiscardRunReport(const OutputFolder& output, Reporter& reporter) {
  if (IsPage(output.ReportPath(), kReportTitle) ||
      Ledger(output.Root()).StateOf(output.ReportPath()) == FileState::kZeroed)
    ResultFiles(output).Discard(output.ReportPath(), reporter);
}

void WriteRunReport(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids,
                    Reporter& reporter) {
  const std::filesystem::path path = OutputFolder(out).ReportPath();
  if (!MayWritePage(path, kReportTitle)) {
    reporter.Warn(path.string() + " is not a report of infer, so it is kept, and none is written");
    return;
  }
  const OutputFolder output(out);
  RunReview review = ReviewRun(out, summary, source, ids, reporter);
  RunSummary shown = summary;
  HideFolders(out, source, shown, review);
  const std::string page = FormatRunReport(shown, review, TrackSection(output, summary, source));
  ResultFiles(output).Replace(path, page, reporter);
}

}  // namespace frustum
