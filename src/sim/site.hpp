#pragma once

#include <vector>

#include "core/kitti_box.hpp"
#include "sim/world.hpp"

namespace frustum::sim {

/// Stands bodies on a world's ground. One that would overlap another, or the rig, is dropped.
class Site {
 public:
  /// The rig is at x = z = 0, with this heading.
  Site(World& world, double rig_heading);

  /// Upright.
  void Stand(Body body, double x, double z, double heading);
  /// Upright, and perhaps touching its neighbours.
  void Squeeze(Body body, double x, double z, double heading);
  /// Tilted as the ground under its wheels is.
  void Park(Body body, double x, double z, double heading);
  /// Upright, and needing room for its trunk alone, which is that wide.
  void Plant(Body body, double x, double z, double heading, double room = 0.4);

 private:
  void AddIfFree(Body body, KittiBox footprint);

  World& world_;
  std::vector<KittiBox> footprints_;
};

}  // namespace frustum::sim
