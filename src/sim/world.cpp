#include "sim/world.hpp"

#include <algorithm>
#include <cmath>

namespace frustum::sim {
namespace {

constexpr double kHorizon = 250;

std::size_t StripAt(const std::vector<Strip>& strips, double x) {
  const auto next = std::ranges::upper_bound(strips.begin() + 1, strips.end(), x, {}, &Strip::left);
  return next - strips.begin() - 1;
}

// Where a ray goes down through a strip that is extended sideways. Not finite if it never does.
double Descent(const Strip& strip, double bend, const Ray& ray) {
  const Vector& from = ray.origin;
  const Vector& step = ray.direction;
  // The ray's height above the ground is a t^2 + b t + c.
  const double a = -bend * step.z() * step.z();
  const double b = -step.y() - strip.slope * step.x() - 2 * bend * from.z() * step.z();
  const double c =
      -from.y() - strip.height - strip.slope * (from.x() - strip.left) - bend * from.z() * from.z();
  const double discriminant = b * b - 4 * a * c;
  return discriminant < 0 ? INFINITY : 2 * c / (std::sqrt(discriminant) - b);
}

}  // namespace

double World::GroundHeight(double x, double z) const {
  if (strips.empty()) return bend * z * z;
  const Strip& strip = strips[StripAt(strips, x)];
  return strip.height + strip.slope * (x - strip.left) + bend * z * z;
}

Hit World::IntersectRoad(const Ray& ray) const {
  const auto hit = [&](double distance, double slope, const Material& material) {
    const Vector normal(-slope, -1, -2 * bend * ray.At(distance).z());
    return Hit{distance, normal.normalized(), &material};
  };
  if (strips.empty()) {
    const double distance = Descent({}, bend, ray);
    return distance > 0 && distance < kHorizon ? hit(distance, 0, road) : Hit{};
  }

  const bool rightwards = ray.direction.x() > 0;
  const std::size_t last = rightwards ? strips.size() - 1 : 0;
  const double per_metre = 1 / std::abs(ray.direction.x());
  double enter = 0;
  for (std::size_t i = StripAt(strips, ray.origin.x());; i = rightwards ? i + 1 : i - 1) {
    double leave = kHorizon;
    if (i != last) {
      const double edge = strips[rightwards ? i + 1 : i].left;
      leave = std::min(leave, std::abs(edge - ray.origin.x()) * per_metre);
    }
    const double distance = Descent(strips[i], bend, ray);
    if (distance > enter - 1e-9 && distance <= leave) {
      return hit(distance, strips[i].slope, strips[i].material);
    }
    if (leave == kHorizon) return {};
    enter = leave;
  }
}

}  // namespace frustum::sim
