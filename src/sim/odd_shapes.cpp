#include <algorithm>
#include <cmath>

#include "core/road_classes.hpp"
#include "sim/models.hpp"
#include "sim/vehicle_shape.hpp"

namespace frustum::sim {
namespace {

// A block that may have a corner cut off or a band of windows, an ellipsoid or a cylinder.
void AddOddPart(Body& body, const Eigen::AlignedBox3d& room, Random& random) {
  const Material material = random.Chance(0.7) ? DrawSurface(random) : DrawPaint(random);
  const Vector middle = room.center();
  const Vector half = room.sizes() / 2;
  const double kind = random.Uniform() * (half.x() > 3 ? 0.6 : 1);
  if (kind < 0.6) {
    const Vector normal = Vector{random.Symmetric(1), random.Uniform(), 0}.normalized();
    const double depth = random.Uniform(0, 0.7) * half.head<2>().minCoeff();
    body.AddBlock(room.min(), room.max(), material,
                  {{normal, normal.dot(middle) + normal.cwiseAbs().dot(half) - depth}});
    if (half.y() < 0.7 || !random.Chance(0.4)) return;
    const Material glass{Vector::Constant(0.1), random.Uniform(0.001, 0.03),
                         random.Uniform(0.2, 0.7), 0, 0.6};
    body.AddPatch({{Vector(room.min().x() - 1, middle.y() - 0.2 * half.y(), 0),
                    Vector(room.max().x() + 1, middle.y() + 0.6 * half.y(), 9)},
                   glass});
  } else if (kind < 0.8) {
    body.AddEllipsoid(middle, half, material);
  } else {
    const int axis = random.Chance(0.5) ? 0 : 1;
    const Vector along = half[axis] * Vector::Unit(axis);
    body.AddCylinder(middle - along, middle + along, std::min(half.z(), half[1 - axis]), material);
  }
}

}  // namespace

Body MakeOddShape(Random& random) {
  const double length =
      random.Chance(0.12) ? LogUniform(random, 7, 32) : LogUniform(random, 0.4, 7);
  const double width = std::min(length * random.Uniform(0.3, 1), random.Uniform(1.8, 3));
  const double height =
      length > 7 ? random.Uniform(2, 4.2)
                 : std::clamp(std::sqrt(length) * LogUniform(random, 0.55, 2), 0.35, 4.0);
  const double clearance =
      random.Chance(0.5) ? 0 : height * random.Uniform(0.05, length > 7 ? 0.15 : 0.5);
  const Eigen::AlignedBox3d whole(Vector(-length / 2, clearance, -width / 2),
                                  Vector(length / 2, height, width / 2));
  Body body{std::string(kAnyClass)};
  const std::size_t extras = random.Index(5);
  Eigen::AlignedBox3d main = whole;
  if (extras > 0)
    main.max().y() = std::lerp(clearance, height, random.Uniform(length > 7 ? 0.8 : 0.3, 1));
  AddOddPart(body, main, random);
  for (std::size_t k = 0; k < extras; ++k) {
    // Each starts within the main part's height, so that none floats.
    const Vector size =
        whole.sizes().cwiseProduct(Vector{random.Uniform(0.08, 0.6), 0, random.Uniform(0.1, 1)});
    const Vector low =
        whole.min() +
        (whole.sizes() - size).cwiseProduct(Vector{random.Uniform(), 0, random.Uniform()});
    const double top = std::lerp(main.center().y(), height, random.Uniform(0.3, 1));
    AddOddPart(body, {low, low + size + Vector(0, top - clearance, 0)}, random);
  }
  const double thickness = std::min(0.2, width * random.Uniform(0.03, 0.12));
  const Material legs = DrawSurface(random);
  for (int leg = 0; clearance > 0 && leg < 4; ++leg) {
    const Vector foot(length * (leg < 2 ? 0.3 : -0.3), 0, width * (leg % 2 == 0 ? 0.35 : -0.35));
    body.AddCylinder(foot, foot + Vector(0, main.center().y(), 0), thickness, legs);
  }
  SetTightLabel(body, random);
  return body;
}

}  // namespace frustum::sim
