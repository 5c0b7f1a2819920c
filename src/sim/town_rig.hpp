#pragma once

#include <optional>

#include "core/labelled_scan.hpp"
#include "sim/world.hpp"

namespace frustum::sim {

/// Random LiDARs in a town: one on a vehicle, two whose scans are merged, or one on a mast.
class TownRig {
 public:
  /// It sees `half_view` to either side. A given `lidar` is its only one.
  TownRig(double half_view, Random& random, const std::optional<LidarModel>& lidar = {});

  const SimulatedRig& Main() const { return rig_; }
  bool IsOnMast() const { return mount_ == Mount::kMast; }

  /// Chooses where the LiDARs point. Returns the vehicle that they see under them, if they do.
  std::optional<Body> Fit(Random& random);
  /// From the world's camera, in a level frame. An object's track is its body's place, from 1.
  LabelledScan Scan(World& world, Random& random) const;

 private:
  enum class Mount : std::uint8_t { kVehicle, kMerged, kMast };

  Mount mount_;
  SimulatedRig rig_;
  std::vector<std::pair<Transform, SimulatedRig>>
      lidars_;  // Each with its pose in the level frame.
};

/// Real paint and cloth lose more returns than the simulator's: in patches, or nearly all. By
/// chance, this removes such points of one object.
void Darken(const LidarBox& box, Random& random, std::vector<Eigen::Vector3f>& points);

}  // namespace frustum::sim
