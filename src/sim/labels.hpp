#pragma once

#include <span>
#include <vector>

#include "core/kitti_label.hpp"
#include "formats/image/instance_mask.hpp"
#include "sim/camera.hpp"

namespace frustum::sim {

struct Annotation {
  std::vector<KittiLabel> labels;  ///< Rounded as KITTI's are, so a file gives them back exactly.
  std::vector<int> bodies;         ///< For each label, its body in the world.
};

/// A box of the world in the frame of the rig's `camera`, where the skewed scan shows it.
KittiBox AsScanned(KittiBox box, const World& world);

/// A body's box as loosely as KITTI's are labelled, in the frame of the rig's `camera`.
KittiBox DrawBox3d(const Body& body, const World& world, Random& random);

/// Labels the bodies that the camera sees, as loosely as KITTI's are labelled.
Annotation Annotate(const World& world, const SimulatedRig& rig,
                    std::span<const Appearance> appearances, Random& random);

InstanceMask MakeInstanceMask(const Photo& photo, const Annotation& annotation);

}  // namespace frustum::sim
