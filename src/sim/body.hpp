#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <Eigen/Geometry>

#include "core/kitti_box.hpp"
#include "core/random.hpp"
#include "sim/part.hpp"

namespace frustum::sim {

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
  /// To the part that was added last.
  void AddPatch(Patch patch) { parts_.back().patches.push_back(std::move(patch)); }

  /// Around its parts, in its own frame.
  const Eigen::AlignedBox3d& Bounds() const { return bounds_; }
  /// The box that a labeller would draw, in its own frame. Without one, that is Bounds().
  void SetLabelBounds(const Eigen::AlignedBox3d& bounds) { label_bounds_ = bounds; }

  /// Stands it in the world, which has x right, y down and z along the street. `pitch` lifts its
  /// front, and `roll` the side of its positive z.
  void Place(const Vector& bottom_center, double heading, double pitch = 0, double roll = 0);
  /// Shifts it, and adds `turn` to its heading.
  void Move(const Vector& shift, double turn);

  const std::string& ClassName() const { return class_name_; }
  /// An empty name makes it scenery.
  void Rename(std::string class_name) { class_name_ = std::move(class_name); }
  /// Bounds() in the world, stood upright.
  KittiBox Box() const { return InWorld(bounds_); }
  /// The labeller's box in the world, stood upright.
  KittiBox LabelBox() const { return InWorld(label_bounds_.value_or(bounds_)); }
  /// Those of Bounds() in the world, tilted as the body is.
  std::array<Vector, 8> Corners() const;
  /// No part is nearer than this to a point of the world.
  double DistanceFrom(const Vector& point) const;

  /// Replaces `hit` and returns true if the ray meets this body nearer. A LiDAR's `beam` passes
  /// glass and leaves by chance; without one, the ray sees what a camera does.
  bool Intersect(const Ray& ray, Random* beam, Hit& hit) const;

 private:
  void Add(Part part);
  KittiBox InWorld(const Eigen::AlignedBox3d& box) const;

  std::string class_name_;
  std::vector<Part> parts_;
  Eigen::AlignedBox3d bounds_;
  std::optional<Eigen::AlignedBox3d> label_bounds_;
  Vector position_ = Vector::Zero();
  double heading_ = 0;
  Eigen::Matrix3d body_from_world_ = Vector(1, -1, 1).asDiagonal();
};

}  // namespace frustum::sim
