#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/run_review.hpp"

// People pass reports on, so a report does not say where on its machine the files were.

namespace frustum {

/// The last name in a path, which may end with a slash.
std::string LastName(const std::filesystem::path& path);

/// Takes the folders above the run's inputs and `out` from the paths in a summary and its review.
void HideFolders(const std::filesystem::path& out, const FrameSource& source, RunSummary& summary,
                 RunReview& review);

}  // namespace frustum
