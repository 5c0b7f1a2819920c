#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <Eigen/Geometry>

#include "core/random.hpp"
#include "sim/material.hpp"

namespace frustum::sim {

/// The points p with normal . p <= offset.
struct HalfSpace {
  Vector normal;
  double offset = 0;
};

/// A window, lamp or hole: where a part's surface is of another material. It lies on both sides of
/// the plane z = 0, and is given for positive z.
struct Patch {
  Eigen::AlignedBox3d zone;
  Material material;
  std::optional<Vector> facing;  ///< Only on the face that has this unit normal.
  bool is_round = false;         ///< Only within the ellipse that fits the zone's x and y.
};

/// The stretch of a ray that lies inside a convex shape.
struct Stretch {
  double enter = 0;
  double leave = 0;

  bool IsEmpty() const { return !(enter <= leave && leave > 0); }
};

inline Stretch StretchInBox(const Eigen::AlignedBox3d& box, const Vector& origin,
                            const Vector& inverse_direction) {
  const Vector low = (box.min() - origin).cwiseProduct(inverse_direction);
  const Vector high = (box.max() - origin).cwiseProduct(inverse_direction);
  return {low.cwiseMin(high).maxCoeff(), low.cwiseMax(high).minCoeff()};
}

/// A convex shell, in the frame of its body.
struct Part {
  enum class Shape : std::uint8_t { kBlock, kSphere, kCylinder };

  Shape shape = Shape::kBlock;
  Material material;
  Eigen::AlignedBox3d bounds;
  std::vector<HalfSpace> cuts;  ///< For a block.
  std::vector<Patch> patches;   ///< The first that holds a point counts.
  /// For the round shapes, which have radius 1 and span -1 to 1 along z in their unit frame.
  Eigen::AffineCompact3d unit_from_body = Eigen::AffineCompact3d::Identity();

  /// Where a ray stops, which may be on the far wall's inside. The normal is not of length 1.
  /// `in_bounds` is the ray's stretch in `bounds`, and `beam` is as for Body::Intersect().
  Hit Intersect(const Ray& ray, Stretch in_bounds, Random* beam) const;
};

}  // namespace frustum::sim
