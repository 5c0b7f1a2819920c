#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/kitti_label.hpp"
#include "core/random.hpp"
#include "formats/image/instance_mask.hpp"
#include "frustum/frame.hpp"
#include "sim/population.hpp"
#include "sim/rig.hpp"

namespace frustum {

/// Each stage has a random stream of its own, so that another sensor sees the same street.
enum class SimulationStage : std::uint8_t { kLayout, kLidar, kCamera, kLabels, kRig };

struct SimulationOptions {
  SimulatedRig rig;
  std::uint64_t seed = 0;
  bool camera_view_only = false;  ///< Keeps only the points that a camera sees.
  sim::WorldKind world = sim::WorldKind::kKitti;
  /// For a moving drive: the rig's mean speed in m/s, and whether its sweeps are timed and skewed.
  std::optional<double> speed{};
  bool skews = false;

  Random Stream(std::size_t index, SimulationStage stage) const {
    return Random({seed, index, static_cast<std::uint64_t>(stage)});
  }
};

struct LabeledScene {
  Frame scene;
  std::vector<KittiLabel> labels;
};

/// The index in six digits.
std::string SimulatedSceneId(std::size_t index);

/// A street scene that depends on the options and `index` alone. In `mask`, if one is given,
/// instance k is the scene's label k, from 1.
LabeledScene SimulateScene(const SimulationOptions& options, std::size_t index,
                           InstanceMask* mask = nullptr);

/// Quicker, and the same within each labelled object's 2D box, grown by the share `margin`. The
/// scan is cut to the camera's view, and the image is black but for the pixels of those boxes'
/// points.
LabeledScene SimulateForFrustums(const SimulationOptions& options, std::size_t index,
                                 double margin);

}  // namespace frustum
