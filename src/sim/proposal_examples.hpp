#pragma once

#include "core/example.hpp"
#include "core/random.hpp"
#include "formats/calibration/rig_file.hpp"
#include "propose/scan_proposer.hpp"

namespace frustum::sim {

/// Runs the proposer on a sector of a random town. Each of its true and false proposals becomes a
/// frame with the imagined view, and the points, that the model will get for it.
std::vector<ExampleFrame> SimulateProposals(const ScanProposer& proposer, Random random,
                                            const std::optional<LidarModel>& lidar = {});

/// The same for any scan and its proposals. All their sizes are multiplied by `scale`.
std::vector<ExampleFrame> ExamplesOfProposals(const LabelledScan& scan,
                                              std::vector<FrameObject> proposals,
                                              const Eigen::Vector3d& scale, Random& random);

}  // namespace frustum::sim
