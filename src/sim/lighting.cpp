#include "sim/lighting.hpp"

#include <algorithm>

#include "sim/models.hpp"

namespace frustum::sim {

Lighting::Lighting(Random& random)
    : to_sun_(Vector{random.Symmetric(1.5), -1, random.Symmetric(1.5)}.normalized()),
      sky_(Vector(1, 1, 1) - random.Uniform() * Vector(0.45, 0.25, 0)),
      gain_(DrawColor(random, 0.8, 0.8, 0.04)),
      sunshine_(random.Chance(0.75) ? random.Uniform(0.5, 1.4) : 0.3),
      shaded_share_(random.Uniform(0, 0.7)),
      saturation_(random.Uniform(0.5, 1.2)),
      contrast_(random.Uniform(0, 0.6)),
      seed_(random.Bits()) {
  gain_ *= random.Uniform(0.8, 1.9);
}

// Uniform in [0, 1), and the same throughout each cube of a skewed grid.
double Lighting::Mottle(const Vector& point, double cell) const {
  const auto index = [&](double at) { return static_cast<std::uint64_t>(at / cell + 1e6); };
  const std::uint64_t cube = index(0.8 * point.x() + 0.6 * point.z()) * 0x9e3779b97f4a7c15 +
                             index(0.8 * point.z() - 0.6 * point.x()) * 0xc2b2ae3d27d4eb4f +
                             index(point.y() + 0.3 * point.x());
  return static_cast<double>(MixBits(seed_ + cube) >> 40) * 0x1p-24;
}

Eigen::Vector3f Lighting::Shade(const Ray& ray, const Hit& hit) const {
  Vector color = sky_;
  if (hit.material != nullptr) {
    const Material& material = *hit.material;
    const Vector point = ray.At(hit.distance);
    // Shadows are patches at random, not those of the bodies.
    const bool is_sunlit = Mottle(point, 3.5) >= shaded_share_;
    const double sun = is_sunlit ? sunshine_ * std::max(0.0, hit.normal.dot(to_sun_)) : 0;
    const double grain = (material.depth > 0 ? 1.4 : 0.4) * (Mottle(point, 0.25) - 0.5);
    const double mirror = material.gloss * (0.05 + 0.45 * std::max(0.0, -hit.normal.y()));
    color = (1 + grain) * ((0.45 + sun) * material.color + mirror * sky_);
  }
  color = color.cwiseProduct(gain_);
  const double grey = color.mean();
  const Eigen::Array3d level = (grey + saturation_ * (color.array() - grey)).max(0).min(1);
  return (level + contrast_ * (level.square() * (3 - 2 * level) - level)).cast<float>();
}

}  // namespace frustum::sim
