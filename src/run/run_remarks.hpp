#pragma once

#include "label/labelling.hpp"
#include "results/run_summary.hpp"

namespace frustum {

/// Tells what a finished run left out, and warns where its counts show that something is wrong.
void RemarkOnRun(const RunSummary& summary, const LabellingOptions& options,
                 const Labeller& labeller, Protocol protocol, Reporter& reporter);

}  // namespace frustum
