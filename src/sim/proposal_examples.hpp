#pragma once

#include "core/example.hpp"
#include "core/random.hpp"
#include "propose/scan_proposer.hpp"

namespace frustum::sim {

/// Runs the proposer on a sector of a random town. Each of its true and false proposals becomes a
/// frame with the imagined view, and the points, that the model will get for it.
std::vector<ExampleFrame> SimulateProposals(const ScanProposer& proposer, Random random);

}  // namespace frustum::sim
