#pragma once

#include "run/recording_outcome.hpp"

namespace frustum {

/// The page over a folder's recordings, which links to their own pages in `out`. It shows no path
/// above `folder` or `out`.
std::string FormatRecordingsPage(std::span<const RecordingOutcome> outcomes,
                                 const std::filesystem::path& folder,
                                 const std::filesystem::path& out);

}  // namespace frustum
