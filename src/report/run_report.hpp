#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "report/report_sections.hpp"
#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// A run's summary as one self-contained HTML page.
std::string FormatRunReport(const RunSummary& summary, const RunReview& review = {},
                            const Section& tracks = {});

/// Writes `index.html` into `out`, where a run has left its results for the scenes `ids`: the
/// summary, pictures, and scores where there are labels. A file of the user's own is left alone.
void WriteRunReport(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids,
                    Reporter& reporter);

/// Whether the file is such a page, and not one of the user's own.
bool IsRunReport(const std::filesystem::path& path);

}  // namespace frustum
