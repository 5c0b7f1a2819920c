#include "sim/cuts.hpp"

#include <cmath>

namespace frustum::sim {

HalfSpace Face(const Vector& a, const Vector& b, int axis, const Vector& inside) {
  Vector normal = (b - a).cross(Vector::Unit(axis)).normalized();
  if (normal.dot(inside - a) > 0) normal = -normal;
  return {normal, normal.dot(a)};
}

void AddFaces(Cuts& cuts, std::initializer_list<Vector> outline, int axis, const Vector& inside) {
  for (const Vector* point = outline.begin(); point + 1 != outline.end(); ++point) {
    cuts.push_back(Face(point[0], point[1], axis, inside));
  }
}

HalfSpace Bevel(const HalfSpace& a, const HalfSpace& b, double depth) {
  const Vector sum = a.normal + b.normal;
  return {sum.normalized(), (a.offset + b.offset) / sum.norm() - depth};
}

void Arch(HalfSpace& face, double tilt) {
  const double norm = std::hypot(1, tilt);
  face = {(face.normal + tilt * Vector::UnitZ()) / norm, face.offset / norm};
}

Cuts WithMirrorImages(Cuts cuts) {
  for (std::size_t i = cuts.size(); i-- > 0;) {
    const HalfSpace cut = cuts[i];
    if (cut.normal.z() != 0)
      cuts.push_back({cut.normal.cwiseProduct(Vector(1, 1, -1)), cut.offset});
  }
  return cuts;
}

}  // namespace frustum::sim
