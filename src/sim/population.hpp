#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "sim/body.hpp"

// A population is who and what a street holds.

namespace frustum::sim {

enum class WorldKind : std::uint8_t {
  kKitti,  ///< Cars, vans, pedestrians and cyclists, as in KITTI.
  kRoad,   ///< Every road user, and objects of random shape.
  kNovel,  ///< The same with forklifts, horses and the like instead of the random shapes.
  kTown,   ///< Every road user, among hills, crowds and all that could be mistaken for one.
};

/// Whose vehicles. KITTI's are Europe's, with the smaller sizes that its labels have.
enum class Country : std::uint8_t { kKitti, kEurope, kAmerica, kJapan };

struct Population {
  WorldKind kind = WorldKind::kKitti;
  Country country = Country::kKitti;
  double heavy_share = 0;  ///< Of the moving vehicles: trucks, buses and trailers.
  /// The stretch of the street that the cameras see well: its middle and half its length.
  double focus = 0;
  double focus_reach = 30;

  bool IsWide() const { return kind != WorldKind::kKitti; }
  /// `has_room` is false in a parking bay.
  Body DrawVehicle(bool has_room, Random& random) const;
};

}  // namespace frustum::sim
