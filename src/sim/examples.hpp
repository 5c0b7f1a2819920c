#pragma once

#include <cstddef>

#include <tbb/enumerable_thread_specific.h>

#include "core/example.hpp"
#include "sim/simulator.hpp"

namespace frustum {

/// Makes scenes for training, with the 2D boxes that users bring: projected labels, also of hidden
/// objects; a detector's boxes; and false ones. Their classes are RoadClasses(). They have no
/// image.
class ExampleSimulator {
 public:
  /// With `draws_rigs`, the options' rig gives way to random ones, which all have `lidar` if
  /// that is set.
  ExampleSimulator(SimulationOptions options, bool draws_rigs,
                   std::optional<LidarModel> lidar = {});

  /// It depends on the options and `index` alone. Safe to call from several threads.
  ExampleFrame Simulate(std::size_t index) const;

 private:
  struct DrawnRig {
    std::size_t number = SIZE_MAX;
    SimulatedRig rig;
  };

  const SimulatedRig& RigOf(std::size_t index) const;

  SimulationOptions options_;
  bool draws_rigs_;
  std::optional<LidarModel> lidar_;
  mutable tbb::enumerable_thread_specific<DrawnRig> latest_;
};

}  // namespace frustum
