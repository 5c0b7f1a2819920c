#pragma once

#include "report/html.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// The tracks of a run from above, with a picture for each of its first few sequences. It has no
/// HTML for a run that is not tracked.
Section TrackSection(const OutputFolder& output, const RunSummary& summary,
                     const FrameSource& source);

}  // namespace frustum
