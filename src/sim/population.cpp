#include "sim/population.hpp"

#include "sim/models.hpp"

namespace frustum::sim {

Body Population::DrawVehicle(bool has_room, Random& random) const {
  if (!IsWide()) return random.Chance(0.08) ? MakeVan(random) : MakeCar(country, random);
  if (has_room && random.Chance(heavy_share)) {
    const double heavy = random.Uniform();
    return heavy < 0.58 ? MakeTruck(random) : heavy < 0.88 ? MakeBus(random) : MakeTrailer(random);
  }
  const double pickups = country == Country::kAmerica ? 0.13
                         : country == Country::kKitti ? 0
                                                      : 0.02;
  const double light = random.Uniform();
  if (light < pickups) return MakePickup(random);
  if (light < pickups + 0.1) return MakeVan(random);
  if (light < pickups + 0.13) return MakeMotorcycle(has_room && random.Chance(0.6), random);
  return MakeCar(country, random);
}

}  // namespace frustum::sim
