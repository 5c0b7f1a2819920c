#pragma once

#include <filesystem>

#include "formats/labels/lidar_labels.hpp"
#include "sim/simulator.hpp"
#include "sim/world.hpp"

// Simulated frames for a rig that names its cameras. Each frame shows a street of its own.

namespace frustum {

struct SimulatedFrame {
  Frame frame;
  std::vector<FrameObject> labels;  ///< Every road user that has a point in its box.
  std::vector<double> times{};      ///< Of the scan's points, if it is skewed.
  std::vector<MountedSweep> further{};
};

/// The scans and the images of a world. Frames with the same `light_index` have the same sun.
SimulatedFrame SenseFrame(const sim::World& world, const SimulationOptions& options,
                          std::size_t index, std::size_t light_index);

/// It depends on the options and `index` alone, and no image depends on the other cameras.
SimulatedFrame SimulateFrame(const SimulationOptions& options, std::size_t index);

/// Writes a frame's scan, images and labels in a drive's layout.
void WriteDriveFrame(const std::filesystem::path& root, const SimulatedFrame& made);

}  // namespace frustum
