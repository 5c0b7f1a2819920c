#pragma once

#include <cmath>
#include <numbers>

namespace frustum {

inline constexpr double kPi = std::numbers::pi;

constexpr double Radians(double degrees) { return degrees * kPi / 180; }

/// The same direction, in [-pi, pi].
inline double WrapAngle(double angle) { return std::remainder(angle, 2 * kPi); }

}  // namespace frustum
