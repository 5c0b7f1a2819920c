#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <Eigen/Geometry>

#include "core/random.hpp"
#include "frustum/boxes.hpp"

namespace frustum::sim {

using Vector = Eigen::Vector3d;

struct Material {
  Vector color = Vector::Zero();  ///< Red, green and blue in 0..1.
  double reflectivity = 0;        ///< The LiDAR's intensity, head on.
  double transparency = 0;  ///< The chance that a beam passes through, as with glass or leaves.
};

struct Ray {
  Vector origin;
  Vector direction;  ///< Of length 1.
};

struct Hit {
  double distance = std::numeric_limits<double>::infinity();
  Vector normal = Vector::Zero();
  const Material* material = nullptr;  ///< Null when nothing was hit.
};

/// The points p with normal . p <= offset.
struct HalfSpace {
  Vector normal;
  double offset = 0;
};

/// A thing made of convex parts. It is built in its own frame, with x forward, y up and the origin
/// on the ground under its middle, and then placed.
class Body {
 public:
  /// A body with a class gets a label.
  explicit Body(std::string class_name = "") : class_name_(std::move(class_name)) {}

  /// An axis-aligned box, less whatever lies outside `cuts`.
  void AddBlock(const Vector& low, const Vector& high, const Material& material,
                std::vector<HalfSpace> cuts = {});
  void AddEllipsoid(const Vector& center, const Vector& radii, const Material& material);
  void AddCylinder(const Vector& from, const Vector& to, double radius, const Material& material);

  /// Stands it in the world, which has x right, y down, z along the street and the road at y = 0.
  void Place(const Vector& bottom_center, double heading);

  const std::string& ClassName() const { return class_name_; }
  /// The tight box around its parts, in the world.
  Box3d Box() const;

  /// Replaces `hit` and returns true if the ray meets this body nearer. With `beam`, transparent
  /// parts are passed by chance; without, they are opaque.
  bool Intersect(const Ray& ray, Random* beam, Hit& hit) const;

 private:
  enum class Shape : std::uint8_t { kBlock, kSphere, kCylinder };

  struct Part {
    Shape shape = Shape::kBlock;
    Material material;
    Eigen::AlignedBox3d bounds;
    std::vector<HalfSpace> cuts;
    /// For the round shapes, which have radius 1 and span -1 to 1 along z in their unit frame.
    Eigen::AffineCompact3d unit_from_body = Eigen::AffineCompact3d::Identity();
  };

  void Add(Part part);
  static Hit IntersectPart(const Part& part, const Ray& ray, const Vector& inverse_direction);

  std::string class_name_;
  std::vector<Part> parts_;
  Eigen::AlignedBox3d bounds_;
  Vector position_ = Vector::Zero();
  double heading_ = 0;
  Eigen::Matrix3d body_from_world_ = Vector(1, -1, 1).asDiagonal();
};

}  // namespace frustum::sim
