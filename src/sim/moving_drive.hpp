#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sim/simulator.hpp"

// A moving drive is one recording along one street, ten frames a second. The vehicle changes its
// speed and weaves, and the road users have tracks and velocities.

namespace frustum {

inline constexpr std::size_t kMaxMovingFrames = 100'000;

/// Writes a drive with `times.txt` and `poses.txt`, as WriteSimulatedDataset() writes others. Its
/// scans are corrected for the vehicle's motion. The rig must name its cameras.
std::map<std::string, std::size_t> WriteMovingDrive(const std::filesystem::path& folder,
                                                    const SimulatedDatasetOptions& options,
                                                    Reporter& reporter);

}  // namespace frustum
