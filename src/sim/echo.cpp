#include "sim/echo.hpp"

#include <algorithm>
#include <cmath>

namespace frustum::sim {
namespace {

// A signal of 1 is that of a white wall, met head on at the LiDAR's full range.
constexpr double kWeakestReturn = 0.2;
// Weaker returns, and surfaces darker than kBlack, are reported with an intensity of 0.
constexpr double kWeakestIntensity = 0.8;
constexpr double kBlack = 0.13;
// The optics are focused far away, so the signal stops growing at about this range.
constexpr double kNearRange = 11;

// The sum of four uniform draws: near a standard normal, at a tenth of the cost, and within 3.5.
double Noise(Random& random) {
  const std::uint64_t bits = random.Bits();
  const std::uint64_t sum =
      (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
  return (static_cast<double>(sum) / 0xffff - 2) * std::numbers::sqrt3;
}

}  // namespace

Laser DrawLaser(const LidarModel& lidar, int beam, Random& random) {
  // An elevation error moves a point at this range as far as the range bias does.
  constexpr double kEqualErrorRange = 30;
  const double error = lidar.calibration_error * lidar.range_noise;
  return {.elevation = lidar.Elevation(beam),
          .true_elevation = random.Normal(lidar.Elevation(beam), error / kEqualErrorRange),
          .height = lidar.BeamHeight(beam),
          .phase = random.Uniform(),
          .range_bias = random.Normal(0, error),
          .intensity_bias = random.Normal(0, 0.05),
          .sensitivity = std::exp(random.Normal(0, 0.25))};
}

std::optional<Echo> Measure(const Hit& hit, const Vector& direction, const LidarModel& lidar,
                            const Laser& laser, Random& shot) {
  if (hit.distance > lidar.max_range || shot.Chance(lidar.dropout)) return std::nullopt;
  const Material& material = *hit.material;
  const double incidence = std::abs(hit.normal.dot(direction));
  // A glossy surface mirrors the beam away, unless it is met head on.
  const double glint = material.gloss * std::max(0.0, 10 * incidence - 9);
  const double reflectivity = material.reflectivity + 0.5 * glint * glint;

  const double nearness =
      lidar.max_range * lidar.max_range / (hit.distance * hit.distance + kNearRange * kNearRange);
  const double speckle = Noise(shot);
  const double signal =
      laser.sensitivity * reflectivity * std::sqrt(incidence) * nearness * std::exp(0.5 * speckle);
  if (signal < kWeakestReturn) return std::nullopt;

  const double weakness = kWeakestIntensity / signal;
  const double brightness = reflectivity * std::lerp(1, incidence, 0.7 * material.gloss);
  const double shade =
      brightness - kBlack + laser.intensity_bias + (0.05 + 0.03 * material.gloss) * speckle;
  const double intensity =
      std::min(0.99, std::max(0.0, shade) * std::max(0.0, 1 - weakness * weakness));
  const double noise = lidar.range_noise * (1 + 0.6 * std::min(1.0, weakness));
  return Echo{hit.distance + laser.range_bias + noise * Noise(shot),
              std::round(100 * intensity) / 100};
}

}  // namespace frustum::sim
