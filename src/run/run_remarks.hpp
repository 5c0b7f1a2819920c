#pragma once

#include "label/labelling.hpp"
#include "results/run_summary.hpp"
#include "witness/look.hpp"

namespace frustum {

/// Tells what a finished run left out, and warns where its counts show that something is wrong.
void RemarkOnRun(const RunSummary& summary, const LabellingOptions& options,
                 const Labeller& labeller, Protocol protocol, Reporter& reporter);

/// Warns if the images that a detector searched as a witness are black, or gave it nothing.
void RemarkOnLooks(std::span<const witness::Look> looks, std::span<const std::string> cameras,
                   Reporter& reporter);

}  // namespace frustum
