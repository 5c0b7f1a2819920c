#pragma once

#include <algorithm>
#include <vector>

#include "sim/world.hpp"

namespace frustum::sim {

/// A body that a sensor's rays may meet.
struct Candidate {
  int index = 0;       ///< In the world's bodies.
  double nearest = 0;  ///< No ray meets it sooner.
};

/// All of the world's bodies, nearest first, for rays that start within `slack` of `origin`.
inline std::vector<Candidate> SortByDistance(const World& world, const Vector& origin,
                                             double slack) {
  std::vector<Candidate> candidates;
  candidates.reserve(world.bodies.size());
  for (int i = 0; i < std::ssize(world.bodies); ++i) {
    candidates.push_back({i, world.bodies[i].DistanceFrom(origin) - slack});
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::nearest);
  return candidates;
}

inline constexpr int kNoBody = -1;

/// Brings `hit` nearer by each of the sorted candidates. Returns the body that it ends on.
inline int IntersectCandidates(const World& world, const std::vector<Candidate>& candidates,
                               const Ray& ray, Random* beam, Hit& hit) {
  int owner = kNoBody;
  for (const Candidate& candidate : candidates) {
    if (candidate.nearest >= hit.distance) break;
    if (world.bodies[candidate.index].Intersect(ray, beam, hit)) owner = candidate.index;
  }
  return owner;
}

}  // namespace frustum::sim
