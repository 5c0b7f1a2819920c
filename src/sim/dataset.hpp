#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "core/reporter.hpp"
#include "sim/simulator.hpp"

namespace frustum {

/// Writes a labelled scene into `root` in KITTI's object layout.
void WriteKittiScene(const std::filesystem::path& root, const Frame& scene,
                     std::span<const KittiLabel> labels);

struct SimulatedDatasetOptions {
  SimulationOptions simulation;
  std::size_t scenes = 0;
  double val_share = 0.2;  ///< The last scenes, which ImageSets/val.txt lists.
  bool is_moving = false;  ///< One recording along one street, with poses and no ImageSets.

  void Check() const;
  bool IsForValidation(std::size_t index) const;
};

/// Writes scenes in parallel, with ImageSets and the rig file: as a drive if the rig names its
/// cameras, and otherwise in KITTI's object layout, with masks. Refuses a folder that is not empty.
/// Returns how many objects of each class were labelled.
std::map<std::string, std::size_t> WriteSimulatedDataset(const std::filesystem::path& folder,
                                                         const SimulatedDatasetOptions& options,
                                                         Reporter& reporter);

}  // namespace frustum
