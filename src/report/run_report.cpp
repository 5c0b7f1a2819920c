#include "report/run_report.hpp"

#include "io/files.hpp"
#include "report/track_section.hpp"
#include "results/output_folder.hpp"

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

bool IsRunReport(const std::filesystem::path& path) { return IsPage(path, kReportTitle); }

void WriteRunReport(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids,
                    Reporter& reporter) {
  const std::filesystem::path path = OutputFolder(out).ReportPath();
  if (!MayWritePage(path, kReportTitle)) {
    reporter.Warn(path.string() + " is not a report of infer, so it is kept, and none is written");
    return;
  }
  WriteFile(path, FormatRunReport(summary, ReviewRun(out, summary, source, ids, reporter),
                                  TrackSection(OutputFolder(out), summary, source)));
}

}  // namespace frustum
