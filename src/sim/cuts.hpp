#pragma once

#include <initializer_list>
#include <vector>

#include "sim/part.hpp"

// Carves a block into a rounded shape. All normals here are of length 1.

namespace frustum::sim {

using Cuts = std::vector<HalfSpace>;

/// The face through two points that runs along `axis`, with `inside` behind it.
HalfSpace Face(const Vector& a, const Vector& b, int axis, const Vector& inside);

/// Adds the faces along a convex outline.
void AddFaces(Cuts& cuts, std::initializer_list<Vector> outline, int axis, const Vector& inside);

/// Takes `depth` off the edge between two faces.
HalfSpace Bevel(const HalfSpace& a, const HalfSpace& b, double depth);

/// Makes a face that runs along z fall away towards positive z, by `tilt` for a metre.
void Arch(HalfSpace& face, double tilt);

/// Makes the shape symmetric about the plane z = 0.
Cuts WithMirrorImages(Cuts cuts);

}  // namespace frustum::sim
