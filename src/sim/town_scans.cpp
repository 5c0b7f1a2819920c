#include "sim/town_scans.hpp"

#include "sim/landscape.hpp"
#include "sim/town_rig.hpp"

namespace frustum::sim {

LabelledScan SimulateTownScan(double half_view, Random random,
                              const std::optional<LidarModel>& lidar) {
  TownRig rig(half_view, random, lidar);
  World world = MakeStreet(rig.Main(), random, WorldKind::kTown);
  if (std::optional<Body> own = rig.Fit(random)) world.bodies.push_back(std::move(*own));
  LabelledScan scan = rig.Scan(world, random);
  for (const FrameObject& object : scan.objects) Darken(object.box, random, scan.points);
  Landscape(random).Apply(scan);
  return scan;
}

}  // namespace frustum::sim
