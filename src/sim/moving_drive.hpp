#pragma once

#include <filesystem>

#include "sim/dataset.hpp"
#include "sim/moving_street.hpp"
#include "sim/simulated_drive.hpp"

// A moving drive is one recording along one street, ten frames a second. The vehicle changes its
// speed and weaves, and the road users have tracks and velocities.

namespace frustum {

/// Its labels and images are of the frame's time, and so are its scans unless they are skewed.
SimulatedFrame SimulateMovingFrame(const sim::MovingStreet& street,
                                   const SimulationOptions& options, std::size_t index);

/// Writes `times.txt` and `poses.txt`. The world has x along the street, and z up.
void WriteTrajectory(const std::filesystem::path& folder, const sim::MovingStreet& street,
                     const SimulatedDatasetOptions& options);

}  // namespace frustum
