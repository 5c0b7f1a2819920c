#pragma once

#include <string>

#include "io/run_summary.hpp"

namespace frustum {

/// A run's summary as one self-contained HTML page.
std::string FormatRunReport(const RunSummary& summary);

}  // namespace frustum
