#include "report/run_report.hpp"

#include "frustum/error.hpp"
#include "report/review/review_page.hpp"
#include "report/shown_paths.hpp"
#include "report/track_section.hpp"
#include "results/result_files.hpp"

namespace frustum {
namespace {

constexpr std::string_view kReportTitle = "frustum report";

bool MayWriteOwnPage(const std::filesystem::path& path, std::string_view title,
                     Reporter& reporter) {
  if (MayWritePage(path, title)) return true;
  reporter.Warn(path.string() + " is not a report of infer, so it is kept, and none is written");
  return false;
}

// Also writes the review page. It has no HTML for a run that is not tracked.
Section TrackSection(const OutputFolder& output, const RunSummary& summary,
                     const FrameSource& source, Reporter& reporter) {
  if (!summary.tracking) return {};
  try {
    Reporter unheard;
    const std::vector<ResultFrame> frames =
        ReadResultFrames(source, output, summary, WhichObjects::kOnTracks, unheard);
    std::string html;
    if (MayWriteOwnPage(output.ReviewPath(), kReviewTitle, reporter)) {
      ResultFiles(output).Replace(output.ReviewPath(),
                                  FormatReviewPage(source, summary, frames, reporter), reporter);
      html = R"(<p class="callout"><a href="review.html">Review and correct the tracks</a>, )"
             "the most doubtful first.</p>\n";
    }
    return {"Tracks", html + FormatTrackMaps(source, *summary.tracking, frames)};
  } catch (const InputError& error) {
    return {"Tracks", Callout(error.what())};
  }
}

}  // namespace

std::string FormatRunReport(const RunSummary& summary, const RunReview& review,
                            const Section& tracks) {
  return FormatPage(kReportTitle,
                    {SummarySection(summary, review), DriveSection(review), tracks,
                     PrecisionSection(review), AccuracySection(review), WorstSection(review),
                     LeftOutSection(summary, review), SceneSection(review)});
}

void DiscardRunReport(const OutputFolder& output, Reporter& reporter) {
  for (const auto& [path, title] : {std::pair(output.ReportPath(), kReportTitle),
                                    std::pair(output.ReviewPath(), kReviewTitle)}) {
    if (IsPage(path, title) || Ledger(output.Root()).StateOf(path) == FileState::kZeroed)
      ResultFiles(output).Discard(path, reporter);
  }
}

void WriteRunReport(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids,
                    Reporter& reporter) {
  const OutputFolder output(out);
  if (!MayWriteOwnPage(output.ReportPath(), kReportTitle, reporter)) return;
  RunReview review = ReviewRun(out, summary, source, ids, reporter);
  RunSummary shown = summary;
  HideFolders(out, source, shown, review);
  const std::string page =
      FormatRunReport(shown, review, TrackSection(output, shown, source, reporter));
  ResultFiles(output).Replace(output.ReportPath(), page, reporter);
}

}  // namespace frustum
