#pragma once

#include <filesystem>
#include <string>

#include "io/run_summary.hpp"

namespace frustum {

/// A run's summary as one self-contained HTML page.
std::string FormatRunReport(const RunSummary& summary);

/// Whether the file is such a page, and not one of the user's own.
bool IsRunReport(const std::filesystem::path& path);

}  // namespace frustum
