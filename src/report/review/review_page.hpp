#pragma once

#include <span>
#include <string>

#include "results/result_tracks.hpp"

namespace frustum {

inline constexpr std::string_view kReviewTitle = "frustum review";

/// The self-contained page on which a person checks and edits the tracks of these frames.
std::string FormatReviewPage(const FrameSource& source, const RunSummary& summary,
                             std::span<const ResultFrame> frames, Reporter& reporter);

}  // namespace frustum
