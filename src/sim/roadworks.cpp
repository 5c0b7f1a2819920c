#include "sim/cuts.hpp"
#include "sim/models.hpp"

namespace frustum::sim {
namespace {

Material DrawWarningColor(Random& random) {
  return {Vector(0.9, 0.35, 0.1) * random.Uniform(0.6, 1), random.Uniform(0.25, 1.2)};
}

}  // namespace

Body MakeCone(Random& random) {
  Body body("Cone");
  const Material plastic = DrawWarningColor(random);
  const double kind = random.Uniform();
  const double height = kind < 0.7 ? random.Uniform(0.42, 1) : random.Uniform(0.8, 1.25);
  const double foot = random.Uniform(0.13, 0.2) + 0.05 * height;
  if (kind < 0.7) {
    const double radius = 0.72 * foot;
    Cuts cuts;
    for (int face = 0; face < 8; ++face) {
      const double angle = face * kPi / 4;
      const Vector normal = Vector(std::cos(angle), (radius - 0.025) / height, std::sin(angle));
      cuts.push_back({normal.normalized(), radius / normal.norm()});
    }
    body.AddBlock({-radius, 0, -radius}, {radius, height, radius}, plastic, std::move(cuts));
  } else {  // A post or a drum.
    const double radius = kind < 0.88 ? random.Uniform(0.04, 0.08) : random.Uniform(0.2, 0.28);
    body.AddCylinder({0, 0, 0}, {0, height, 0}, radius, plastic);
  }
  body.AddBlock({-foot, 0, -foot}, {foot, 0.04, foot}, plastic);
  SetTightLabel(body, random);
  return body;
}

Body MakeBarrier(Random& random) {
  Body body("Barrier");
  const Material surface = random.Chance(0.5) ? DrawWarningColor(random) : DrawSurface(random);
  const double x = random.Uniform(0.5, random.Chance(0.8) ? 1.3 : 2);
  const double z = random.Uniform(0.2, 0.35);
  const double height = random.Uniform(0.75, 1.25);
  const double kind = random.Uniform();
  if (kind < 0.55) {  // Concrete, or plastic that is filled with water.
    const HalfSpace side =
        Face({0, 0.1, z}, {0, height, random.Uniform(0.06, 0.18)}, 0, {0, 0.2, 0});
    body.AddBlock({-x, 0, -z}, {x, height, z}, surface, WithMirrorImages({side}));
  } else {  // Boards or bars between two legs.
    for (const double end : {0.05 - x, x - 0.05}) {
      body.AddCylinder({end, 0, 0}, {end, height, 0}, 0.03, surface);
      body.AddBlock({end - 0.05, 0, -z}, {end + 0.05, 0.07, z}, surface);
    }
    body.AddBlock({-x, height - random.Uniform(0.05, 0.3), -0.02}, {x, height, 0.02}, surface);
    Material bars = surface;
    bars.transparency = random.Uniform(0, 0.85);
    body.AddBlock({-x, random.Uniform(0.15, 0.5), -0.015},
                  {x, height * random.Uniform(0.55, 1), 0.015}, bars);
  }
  SetTightLabel(body, random);
  return body;
}

}  // namespace frustum::sim
