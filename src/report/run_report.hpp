#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "report/report_sections.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// A run's summary as one self-contained HTML page.
std::string FormatRunReport(const RunSummary& summary, const RunReview& review = {},
                            const Section& tracks = {});

/// Writes `index.html` into `out`, where a run has left its results for the scenes `ids`: the
/// summary, pictures, and scores where there are labels. Tracked results also get `review.html`. A
/// file of the user's own is left alone.
void WriteRunReport(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids,
                    Reporter& reporter);

/// Removes those pages, or sets one aside if it was edited. A page of the user's own stays.
void DiscardRunReport(const OutputFolder& output, Reporter& reporter);

}  // namespace frustum
