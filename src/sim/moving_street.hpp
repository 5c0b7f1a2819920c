#pragma once

#include <vector>

#include "sim/simulator.hpp"
#include "sim/street_plan.hpp"

namespace frustum::sim {

/// A street at one moment.
struct StreetMoment {
  World world;
  /// For each of the world's bodies: a number of its own from 1, and its speed along the street.
  std::vector<int> tracks;
  std::vector<double> speeds;
};

/// A street that repeats without end. The rig drives along it at a changing speed, weaving and
/// pitching a little. The traffic of each lane moves as one, and people walk along the pavements.
class MovingStreet {
 public:
  explicit MovingStreet(const SimulationOptions& options);

  /// With the bodies that are near the rig then.
  StreetMoment At(double seconds) const;
  Eigen::Isometry3d WorldFromCamera(double seconds) const;

 private:
  // A speed that swings about its mean.
  struct Pace {
    double Speed(double seconds) const;
    double Travel(double seconds) const;

    double mean = 0;
    double swing = 0;
    double rate = 1;  // Radians a second.
  };
  struct Actor {
    Body body;
    Vector start;  // Of the body's origin.
    double heading = 0;
    Pace pace;
  };

  void Cast(Body body, const StreetPlan& plan, std::span<const Pace> lanes, Random& random);

  World ground_;  // With no bodies.
  Pace rig_pace_;
  std::vector<Actor> actors_;
};

}  // namespace frustum::sim
