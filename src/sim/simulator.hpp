#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/object_label.hpp"
#include "core/reporter.hpp"
#include "frustum/scene.hpp"
#include "io/rig.hpp"

namespace frustum {

struct SimulationOptions {
  Rig rig;
  std::uint64_t seed = 0;
  bool camera_view_only = false;  ///< Keeps only the points that the camera sees.
};

struct LabeledScene {
  Scene scene;
  std::vector<ObjectLabel> labels;
};

/// A street scene that depends on the options and `index` alone. Its id is the index in six digits.
LabeledScene SimulateScene(const SimulationOptions& options, std::size_t index);

struct SimulatedDatasetOptions {
  SimulationOptions simulation;
  std::size_t scenes = 0;
  double val_share = 0.2;  ///< The last scenes, which ImageSets/val.txt lists.

  void Check() const;
};

/// Writes scenes in parallel, in KITTI's object layout, with ImageSets and the rig file. Refuses a
/// folder that is not empty. Returns how many objects of each class were labelled.
std::map<std::string, std::size_t> WriteSimulatedDataset(const std::filesystem::path& folder,
                                                         const SimulatedDatasetOptions& options,
                                                         Reporter& reporter);

}  // namespace frustum
